// Chooses how to contract: by ndfuse's own job, as a fused sum, or by a vendor's product on blocks.
#include "primitives/contraction.hpp"

#include <numbers>

#include "functions/linalg/multiply.hpp"
#include "functions/nn/common.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::nn {
namespace {

/// The very ops of `activated`, so that the bits are the same.
ir::Epilogue epilogue_of(Activation activation) {
  using Step = ir::Epilogue::Step;
  static constexpr Step rectified[] = {{Op::maximum, 0}};
  static constexpr Step normal[] = {
      {Op::multiply, std::numbers::sqrt2 / 2}, {Op::erf}, {Op::add, 1}, {Op::multiply, 0.5}};
  static constexpr Step logistic[] = {{Op::expit}};
  static constexpr Step hyperbolic[] = {{Op::tanh}};
  switch (activation) {
    case Activation::none: break;
    case Activation::relu: return {rectified};
    case Activation::gelu: return {normal, true};
    case Activation::silu: return {logistic, true};
    case Activation::sigmoid: return {logistic};
    case Activation::tanh: return {hyperbolic};
  }
  return {};
}

/// The result as (groups, rows..., columns). A large `a` is halved along its longest axis. `b` has
/// the axes of the depth apart, as `a` has.
Array by_blocks(const Array& a, std::size_t row_rank, const Array& b) {
  const std::int64_t groups = a.shape(0);
  const Shape rows = select(a.shape(), axis_range(1, 1 + row_rank));
  const Shape lengths = tail(a.shape(), 1);
  if (a.nbytes() <= tuning.window_block_bytes || product(lengths) == 1) {
    return reshape(linalg::multiplied(reshape(a, {groups, product(rows), -1}),
                                      reshape(b, {groups, -1, b.shape(-1)})),
                   joined(joined({groups}, rows), {b.shape(-1)}));
  }
  const std::size_t axis = 1 + (std::ranges::max_element(lengths) - lengths.begin());
  const auto half = [&](const Slice& range) {
    return by_blocks(along(a, axis, range), row_rank,
                     axis > row_rank ? along(b, axis - row_rank, range) : b);
  };
  const Array first = half(slice(0, a.shape()[axis] / 2));
  const Array second = half(slice(a.shape()[axis] / 2, none));
  return axis > row_rank ? first + second : concat({first, second}, {axis});
}

}  // namespace

Array contracted(const Array& a, std::size_t row_rank, const Array& b,
                 const std::optional<Array>& bias, Activation activation) {
  // With fewer columns in each group, most lanes of the job's vectors would be idle.
  constexpr std::int64_t least_columns = 3;
  const std::int64_t groups = b.shape(0);
  const std::int64_t columns = b.shape(2);
  const Shape rows = select(a.shape(), axis_range(1, 1 + row_rank));
  const Shape depth = tail(a.shape(), 1 + row_rank);
  Array sums;
  if (a.size() == 0 || b.size() == 0) {
    sums = zeros(joined(rows, {groups, columns}), {a.dtype(), a.device()});
  } else if (groups > 1 && columns < least_columns) {
    const Array factors = reshape(b.mT(), joined({groups, columns}, depth));
    const Array windows = expand_dims(moveaxis(a, 0, row_rank), row_rank + 1);
    sums = sum(windows * factors, {axis_range(row_rank + 2, row_rank + 2 + depth.size())});
  } else if (capabilities(a).has_own_kernels) {
    const Array* const start = bias ? &*bias : nullptr;
    return invoke(Contraction{row_rank, epilogue_of(activation)}, plain(a), plain(b), start);
  } else {
    const Array factors = reshape(b, joined(joined({groups}, depth), {columns}));
    sums = moveaxis(by_blocks(a, row_rank, factors), 0, -2);
  }
  return activated(bias ? sums + reshape(*bias, {groups, columns}) : sums, activation);
}

}  // namespace ndfuse::nn
