// The C functions for elementwise ops and reductions. An `ndf_op` is a row's index in the op table.
#include "capi/call.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/reduction.hpp"

using namespace ndfuse;
using namespace ndfuse::capi;

namespace {

const OpInfo& row_of(ndf_op op) {
  return op_table()[choice("ndf_op", op, 0, std::ssize(op_table()) - 1)];
}

Array reduce(ndf_reduction reduction, const Array& x, const ndf_reduce_options& given) {
  choice("ndf_reduction", reduction, NDF_SUM, NDF_ARGMAX);
  const Axes axes = axes_of(given.axes, given.axis_count);
  const bool keep = given.keepdims != 0;
  if ((given.dtype != 0 && reduction > NDF_PROD) ||
      (given.correction != 0 && reduction != NDF_VAR && reduction != NDF_STD))
    fail<ArgumentError>("ndf_reduce: dtype is for sums and products, and correction for spreads");
  switch (reduction) {
    case NDF_SUM: return sum(x, {axes, optional_dtype(given.dtype), keep});
    case NDF_PROD: return prod(x, {axes, optional_dtype(given.dtype), keep});
    case NDF_MIN: return min(x, {axes, keep});
    case NDF_MAX: return max(x, {axes, keep});
    case NDF_MEAN: return mean(x, {axes, keep});
    case NDF_VAR: return var(x, {axes, given.correction, keep});
    case NDF_STD: return stddev(x, {axes, given.correction, keep});
    case NDF_ANY: return any(x, {axes, keep});
    case NDF_ALL: return all(x, {axes, keep});
    case NDF_COUNT_NONZERO: return count_nonzero(x, {axes, keep});
    default:
      if (given.axes != nullptr && given.axis_count != 1)
        fail<AxisError>("ndf_reduce: a position is along one axis, not ", given.axis_count);
      return (reduction == NDF_ARGMIN ? argmin : argmax)(
          x, {given.axes != nullptr ? std::optional(*given.axes) : none, keep});
  }
}

}  // namespace

ndf_status ndf_op_count(int32_t* count) {
  return run([&] { *present(count) = std::ssize(op_table()); });
}

ndf_status ndf_op_describe(ndf_op op, ndf_op_info* info) {
  return run([&] {
    const OpInfo& row = row_of(op);
    // NOLINTNEXTLINE(*-stringview-data-usage): they are literals
    write_fields(info, {0, row.name.data(), row.summary.data(), row.arity, row.max_ulp});
  });
}

ndf_status ndf_apply(ndf_op op, const ndf_array* const* operands, int32_t count, ndf_array** out) {
  return make(out, [&] {
    std::vector<Operand> all;
    for (const ndf_array* x : list_of(operands, count)) all.push_back(operand_of(x));
    return ndfuse::apply(row_of(op).op, all);
  });
}

ndf_status ndf_unary(ndf_op op, const ndf_array* x, ndf_array** out) {
  return make(out, [&] { return ndfuse::apply(row_of(op).op, std::array{operand_of(x)}); });
}

ndf_status ndf_binary(ndf_op op, const ndf_array* x1, const ndf_array* x2, ndf_array** out) {
  return make(out, [&] {
    return ndfuse::apply(row_of(op).op, std::array{operand_of(x1), operand_of(x2)});
  });
}

ndf_status ndf_update(ndf_op op, const ndf_array* x, const ndf_array* operand) {
  return run([&] {
    std::visit([&](const auto& given) { destination_of(x).update(row_of(op).op, given); },
               value_of(operand));
  });
}

ndf_status ndf_astype(const ndf_array* x, ndf_dtype dtype, ndf_array** out) {
  return make(out, [&] { return astype(array_of(x), to_dtype(dtype)); });
}

ndf_status ndf_reduce(ndf_reduction reduction, const ndf_array* x,
                      const ndf_reduce_options* options, ndf_array** out) {
  return make(out, [&] { return reduce(reduction, array_of(x), fields_of(options)); });
}
