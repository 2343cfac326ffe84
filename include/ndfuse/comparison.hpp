// Approximate equality of arrays, and distances between their rows.

#pragma once

#include <cstdint>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Options of `isclose` and `allclose`.
struct CloseOptions {
  /// The relative tolerance, as a fraction of `abs(b)`.
  double rtol = 1e-5;
  /// The absolute tolerance.
  double atol = 1e-8;
  /// If true, two NaNs count as close.
  bool equal_nan = false;
};

/// Returns a bool array that is true where `abs(a - b) <= atol + rtol * abs(b)`, or where both are
/// the same infinity. Throws `ShapeError` if `a` and `b` do not broadcast.
NDFUSE_API Array isclose(const Operand& a, const Operand& b, const CloseOptions& options = {});
/// Returns whether `isclose(a, b, options)` is true for every element.
NDFUSE_API bool allclose(const Operand& a, const Operand& b, const CloseOptions& options = {});

/// A distance between two vectors, defined as in `scipy.spatial.distance`.
enum class Metric : std::uint8_t {
  /// The square root of the sum of squared differences.
  euclidean,
  /// The sum of absolute differences, which SciPy calls cityblock.
  manhattan,
  /// 1 minus the cosine of the angle between the vectors.
  cosine,
  /// The fraction of positions at which the vectors differ.
  hamming,
  /// Of the positions where either vector is nonzero, the fraction where only one is.
  jaccard
};

/// Options of `paired_distances` and `cdist`.
struct DistanceOptions {
  /// The distance to compute.
  Metric metric = Metric::euclidean;
};

/// Returns the distance between each row of `a` and the matching row of `b`. Rows lie along the
/// last axis, and the other axes broadcast. Throws `ShapeError` if the rows differ in length, and
/// `DTypeError` for complex input.
NDFUSE_API Array paired_distances(const Array& a, const Array& b,
                                  const DistanceOptions& options = {});
/// Returns the distance between every row of `a` and every row of `b`: shapes (m, k) and (n, k)
/// give (m, n). Throws `ShapeError` below rank 2 or if the rows differ in length, and `DTypeError`
/// for complex input.
NDFUSE_API Array cdist(const Array& a, const Array& b, const DistanceOptions& options = {});

}  // namespace ndfuse
