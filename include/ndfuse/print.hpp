// Arrays, shapes, dtypes and devices as text.

#pragma once

#include <iosfwd>
#include <string>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Returns the values as NumPy's `str` shows them, such as "[1. 2.]". For more than 1,000 elements,
/// only the ends of long axes are shown.
NDFUSE_API std::string to_string(const Array& x);
/// Returns the values and dtype as Python shows them: "Array([1., 2.], dtype=float32)".
NDFUSE_API std::string repr(const Array& x);

/// Writes the values of `x` as `to_string` formats them, such as "[1. 2.]".
NDFUSE_API std::ostream& operator<<(std::ostream& out, const Array& x);
/// Writes a shape or strides as a Python tuple, such as "(3, 4)".
NDFUSE_API std::ostream& operator<<(std::ostream& out, const Dims& dims);
/// Writes the dtype's name, such as "float32".
NDFUSE_API std::ostream& operator<<(std::ostream& out, DType dtype);
/// Writes "cpu" or "cuda:N".
NDFUSE_API std::ostream& operator<<(std::ostream& out, Device device);

}  // namespace ndfuse
