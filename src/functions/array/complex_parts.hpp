#pragma once

#include "ndfuse/array.hpp"

// Complex arithmetic on each part alone. The plain operators make a real operand complex, and the
// product of its imaginary 0 with an infinity is NaN.
namespace ndfuse {

/// `re + im * i`, for real floats.
Array from_parts(const Array& re, const Array& im);
/// `x * factor`, for a real `factor`.
Array times_real(const Array& x, const Array& factor);

}  // namespace ndfuse
