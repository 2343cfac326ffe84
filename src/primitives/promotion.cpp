// Applies the op table's type rules to a call's operands, and words the error if an op refuses
// them.
#include "primitives/promotion.hpp"

#include "core/text.hpp"
#include "elementwise/table.hpp"
#include "ndfuse/error.hpp"
#include "primitives/array_state.hpp"

namespace ndfuse {

const OpInfo& checked_info(Op op, std::int64_t operand_count) {
  if (static_cast<std::size_t>(op) >= ops::op_count) {
    fail<ArgumentError>("apply: there is no op number ", static_cast<int>(op));
  }
  const OpInfo& info = ops::row(op).info;
  if (operand_count != info.arity) {
    fail<ArgumentError>(info.name, " takes ", info.arity, " operands, not ", operand_count);
  }
  return info;
}

DType common_dtype(std::span<const Operand> operands) noexcept {
  DType common = bool_;
  for (const Operand& operand : operands) {
    if (operand.array() == nullptr) continue;
    const DType own = storage_of(*operand.array()).dtype;
    common = common == bool_ || common == own ? own : result_type(common, own);
  }
  bool all_are_single = !operands.empty();
  for (const Operand& operand : operands) {
    if (operand.array() == nullptr) common = result_type(common, operand.scalar());
    all_are_single = all_are_single && operand.scalar().is_single();
  }
  return all_are_single ? single_dtype(kind_of(common)) : common;
}

DType computing_dtype(Op op, std::span<const Operand> operands) {
  DType common = common_dtype(operands.subspan(op == Op::where ? 1 : 0));
  if (ops::row(op).rule == ops::Rule::real_floating && is_integer(common)) {
    // Each integer operand goes straight to the narrowest float that holds it.
    const Array* a = operands.front().array();
    const Array* b = operands.back().array();
    if (a != nullptr && b != nullptr) {
      common = (itemsize(a->dtype()) > itemsize(b->dtype()) ? a : b)->dtype();
    }
  }
  if (const std::optional<DType> dtype = ops::operand_dtype(op, common)) return *dtype;
  const char* rule = "it takes real numbers";
  if (common == bool_) rule = "it takes numbers; for bools, use the logical functions or astype";
  if (!ops::operand_dtype(op, float64))
    rule = ops::operand_dtype(op, bool_) ? "it takes integers and bools" : "it takes integers";
  fail<DTypeError>(ops::row(op).info.name, ": operands that promote to ", common,
                   " are not supported: ", rule);
}

}  // namespace ndfuse
