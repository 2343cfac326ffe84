// What the public functions on gradients share.
#pragma once

#include "primitives/autodiff/recording.hpp"

namespace ndfuse::autodiff {

/// Alive while `jvp` runs a pullback in order to transpose it, which is right only if it is linear.
class Transposing : Noncopyable {
 public:
  Transposing() noexcept { ++depth; }
  ~Transposing() { --depth; }

  static bool is_on() noexcept { return depth > 0; }

 private:
  static inline constinit thread_local int depth = 0;
};

/// Throws unless `given`, which is a tangent or a cotangent, suits an array of this shape and
/// dtype.
void require_like(std::string_view op, std::string_view what, const Array& given,
                  const Shape& shape, DType dtype);

}  // namespace ndfuse::autodiff
