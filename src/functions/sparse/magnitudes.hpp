#pragma once

#include "functions/sparse/pattern.hpp"

// The sizes of numbers as exponents of two. They are whole float64 numbers, so they can tell of
// sizes that no float64 holds.
namespace ndfuse::sparse {

/// The nearest to each modulus, and minus infinity for 0.
Array exponents_of(const Array& x);
/// `x * 2^exponents`, which rounds nothing unless the result is out of range.
Array times_power_of_two(const Array& x, const Array& exponents);
/// For each row of `a`, the greatest of its terms with unknowns of these sizes.
Array greatest_terms(const SparseArray& a, const Array& unknowns);

/// The size of each unknown of `a @ x = b` if no terms cancel, for vectors `b` and `x`. There are
/// none if `a` is singular whatever the values of its entries that are not 0.
std::optional<Array> likely_exponents(const SparseArray& a, const Array& b);

}  // namespace ndfuse::sparse
