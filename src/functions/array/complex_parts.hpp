// Complex arithmetic that treats the real and imaginary parts separately, for functions that must
// keep infinities. The usual operators make a real operand complex, and its imaginary 0 times an
// infinity is NaN.
#pragma once

#include "ndfuse/array.hpp"

namespace ndfuse {

/// `re + im * i`, for real floats.
Array from_parts(const Array& re, const Array& im);
/// `x * factor`, for a real `factor`.
Array times_real(const Array& x, const Array& factor);

}  // namespace ndfuse
