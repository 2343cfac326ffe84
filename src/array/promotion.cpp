#include "array/promotion.hpp"

#include "core/text.hpp"
#include "ndfuse/error.hpp"
#include "ops/table.hpp"

namespace ndfuse {

DType common_dtype(std::span<const Operand> operands) noexcept {
  DType common = bool_;
  for (const Operand& operand : operands) {
    if (const Array* x = operand.array()) common = result_type(common, x->dtype());
  }
  for (const Operand& operand : operands) {
    if (operand.array() == nullptr) common = result_type(common, operand.scalar());
  }
  return common;
}

DType computing_dtype(Op op, DType common) {
  if (const std::optional<DType> dtype = ops::operand_dtype(op, common)) return *dtype;
  const char* rule = "it takes real numbers";
  if (common == bool_) rule = "it takes numbers; for bools, use the logical functions or astype";
  if (!ops::operand_dtype(op, float64)) rule = "it takes integers and bools";
  fail<DTypeError>(ops::row(op).info.name, ": operands that promote to ", common,
                   " are not supported: ", rule);
}

}  // namespace ndfuse
