// What the functions of `nn` share.
#pragma once

#include "functions/array/common.hpp"
#include "ndfuse/nn.hpp"
#include "primitives/autodiff/recording.hpp"

namespace ndfuse::nn {

using autodiff::Arrays;
using autodiff::Backward;
using autodiff::Saved;

inline void require_floats(std::string_view op, const Array& x) {
  if (!is_real_float(x.dtype()))
    fail<DTypeError>(op, ": it takes real floats, not ", x.dtype(), "; use astype");
}

/// Throws unless `x` is absent, or is of floats with this shape and is on the device of `input`.
inline void require_parameter(std::string_view op, std::string_view name,
                              const std::optional<Array>& x, const Shape& shape,
                              const Array& input) {
  if (!x) return;
  require_floats(op, *x);
  require_on(op, *x, input.device());
  if (x->shape() != shape)
    fail<ShapeError>(op, ": ", name, " has shape ", x->shape(), " where ", shape, " is needed");
}

/// Runs the public function `op`. `formula` gets `input` in at least 32 bits, and its result is
/// rounded to the dtype of `input`.
template <class Formula>
Array of_floats(const Function& op, const Array& input, const Formula& formula) {
  return invoke(op, {input}, [&] {
    require_floats(op.name, input);
    return as_dtype(formula(as_dtype(input, working_dtype(input.dtype()))), input.dtype());
  });
}

Array activated(const Array& x, Activation activation);

/// `given`, or if that is null, the generator that `manual_seed` seeds.
random::Generator& generator_or_default(random::Generator* given);

inline Dims joined(Dims first, const Dims& second) {
  for (const std::int64_t value : second) first.push_back(value);
  return first;
}

/// The values of `dims` from the one at `first` on.
inline Dims tail(const Dims& dims, std::size_t first) {
  return select(dims, axis_range(first, dims.size()));
}

/// What `Contraction` computes, on any device, for operands of one working dtype. No more of `a`
/// than a block is ever copied. It has no gradient.
Array contracted(const Array& a, std::size_t row_rank, const Array& b,
                 const std::optional<Array>& bias = {}, Activation activation = Activation::none);

}  // namespace ndfuse::nn
