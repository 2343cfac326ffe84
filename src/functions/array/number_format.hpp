// Turns numbers into the text that NumPy would print. print.cpp arranges that text in rows.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ndfuse/dtype.hpp"
#include "ndfuse/scalar.hpp"

namespace ndfuse {

/// Elements of `dtype` as NumPy prints them in an array: of one width, with their points aligned.
std::vector<std::string> format_elements(std::span<const Scalar> values, DType dtype);

/// One element as NumPy prints a scalar, with the fewest digits that identify it.
std::string format_scalar(const Scalar& value, DType dtype);

}  // namespace ndfuse
