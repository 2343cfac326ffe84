// The emitters: each op and cast as instructions of a `VectorCode`. They give the very bits of the
// scalar bodies and kernels, NaN's payloads aside.
#pragma once

#include "devices/cpu/codegen/vector_code.hpp"

namespace ndfuse::devices::cpu {

/// A vector of elements of some dtype, as registers hold it:
/// - a bool is a mask, as wide as the loop's lanes;
/// - an integer of under 4 bytes is extended to 4, by its sign if it has one;
/// - a half float is the float32 that it equals;
/// - a complex number is two vectors, of its real and its imaginary parts.
struct Elements {
  Id re = -1;
  Id im = -1;

  /// False if there is no emitter.
  explicit operator bool() const noexcept { return re >= 0; }
};

/// The bytes of a lane that holds a number of `dtype`, or one part of it.
inline int width_of(DType dtype) noexcept { return itemsize(real_part(dtype)) == 8 ? 8 : 4; }

/// The op or cast `step` on operands of `dtype`. Its own kernel is called for rare lanes. A
/// reduction combines two operands, and one that gives a position tells whether the first is the
/// better.
Elements lower(VectorCode& code, const Step& step, DType dtype, const std::array<Elements, 3>& args,
               const ops::KernelTable& kernels);

}  // namespace ndfuse::devices::cpu
