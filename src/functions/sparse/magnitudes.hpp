// Estimates the sizes of a system's unknowns, from which a badly scaled matrix gets its scales. A
// size is an exponent of two, held as a whole float64, so it can describe numbers that no float64
// holds.
#pragma once

#include "functions/sparse/pattern.hpp"

namespace ndfuse::sparse {

/// `log2(abs(x))`, rounded to a whole number. It is minus infinity for 0.
Array exponents_of(const Array& x);
/// `x * 2^exponents`, which rounds nothing unless the result is out of range.
Array times_power_of_two(const Array& x, const Array& exponents);
/// For each row of `a`, the exponent of its greatest term, given the exponents of the `unknowns`.
Array greatest_terms(const SparseArray& a, const Array& unknowns);

/// The exponent of each unknown of `a @ x = b` if no terms cancel, for vectors `b` and `x`. None if
/// `a` is structurally singular: singular whatever the values of its nonzero entries.
std::optional<Array> likely_exponents(const SparseArray& a, const Array& b);

}  // namespace ndfuse::sparse
