// Functions along a sequence: running sums and products, differences and linear interpolation.

#pragma once

#include <cstdint>
#include <optional>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Options of `cumulative_sum` and `cumulative_prod`.
struct CumulativeOptions {
  /// The axis to accumulate along. Leaving it out above rank 1 throws `ArgumentError`.
  std::optional<std::int64_t> axis = std::nullopt;
  /// The dtype of the result, to which the elements are cast first. By default, bools and narrow
  /// integers widen to 64 bits.
  std::optional<DType> dtype = std::nullopt;
  /// If true, the result starts with an extra 0 for a sum, or 1 for a product.
  bool include_initial = false;
};

/// Returns the running sum along an axis: 1 2 3 gives 1 3 6. Above rank 1, it throws
/// `ArgumentError` unless the axis is given.
NDFUSE_API Array cumulative_sum(const Array& x, const CumulativeOptions& options = {});
/// Returns the running product along an axis: 1 2 3 gives 1 2 6. Above rank 1, it throws
/// `ArgumentError` unless the axis is given.
NDFUSE_API Array cumulative_prod(const Array& x, const CumulativeOptions& options = {});

/// Options of `diff`.
struct DiffOptions {
  /// The axis to take differences along. A negative axis counts from the last.
  std::int64_t axis = -1;
  /// How many times to take differences. A negative count throws `ArgumentError`.
  std::int64_t n = 1;
  /// Values to join before `x` along the axis first. An array of rank 0 is broadcast.
  std::optional<Array> prepend = std::nullopt;
  /// Values to join after `x` along the axis first. An array of rank 0 is broadcast.
  std::optional<Array> append = std::nullopt;
};

/// Returns the differences `x[i + 1] - x[i]` along an axis, taken `n` times. Each time shortens the
/// axis by 1. Bools give whether neighbours differ.
NDFUSE_API Array diff(const Array& x, const DiffOptions& options = {});

/// Options of `interp`.
struct InterpOptions {
  /// The result for points below the first `xp`. The default is the first `fp`.
  std::optional<Scalar> left = std::nullopt;
  /// The result for points above the last `xp`. The default is the last `fp`.
  std::optional<Scalar> right = std::nullopt;
};

/// Returns the linear interpolation, at each `x`, of the points with positions `xp` and values
/// `fp`, as float64 or complex128. Throws `ShapeError` unless `xp` and `fp` are vectors of the same
/// nonzero length, and `ArgumentError` unless `xp` is ascending. If `xp` has over 1,024 elements,
/// and over 16 for each of `x`, only a sample of it is checked for that.
NDFUSE_API Array interp(const Array& x, const Array& xp, const Array& fp,
                        const InterpOptions& options = {});

/// Options of `gradient` and `trapezoid`.
struct SampleOptions {
  /// The axis along which the samples lie.
  std::int64_t axis = -1;
  /// The distance between neighbouring samples.
  double spacing = 1;
};

/// Returns the slope of evenly spaced samples along one axis: central differences inside, and
/// one-sided ones at the two ends. Integers give float64. Throws `ShapeError` for under two
/// samples.
NDFUSE_API Array gradient(const Array& x, const SampleOptions& options = {});
/// Returns the integral of evenly spaced samples along one axis, by the trapezoidal rule.
NDFUSE_API Array trapezoid(const Array& y, const SampleOptions& options = {});

}  // namespace ndfuse
