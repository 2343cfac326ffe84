// What the public functions on gradients share.
#pragma once

#include "core/thread_flag.hpp"
#include "primitives/autodiff/recording.hpp"

namespace ndfuse::autodiff {

/// Alive while `jvp` runs a pullback in order to transpose it, which is right only if it is linear.
using Transposing = ThreadFlag<struct TransposingTag>;

/// Throws unless `given`, which is a tangent or a cotangent, suits an array of this shape and
/// dtype.
void require_like(std::string_view op, std::string_view what, const Array& given,
                  const Shape& shape, DType dtype);

}  // namespace ndfuse::autodiff
