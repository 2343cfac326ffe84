// Reductions over some or all axes: sums, extremes, means, variances and truth tests. Each returns
// a new array, of rank 0 if all axes are reduced, and throws `AxisError` for an invalid axis.

#pragma once

#include <cstdint>
#include <optional>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Options of most reductions, such as `min` and `mean`.
struct ReduceOptions {
  /// The axes to reduce. The default is all of them.
  Axes axis = {};
  /// If true, the reduced axes stay in the result with length 1.
  bool keepdims = false;
};

/// Options of sums and products.
struct SumOptions {
  /// The axes to reduce. The default is all of them.
  Axes axis = {};
  /// The dtype of the result, to which the elements are cast first. By default, floats keep theirs,
  /// unsigned integers give uint64, and other integers and bools give int64.
  std::optional<DType> dtype = std::nullopt;
  /// If true, the reduced axes stay in the result with length 1.
  bool keepdims = false;
};

/// Options of variances and standard deviations.
struct VarOptions {
  /// The axes to reduce. The default is all of them.
  Axes axis = {};
  /// NumPy's `ddof`: the divisor is the element count minus this, so 1 gives the sample variance. A
  /// divisor of 0 or less gives NaN.
  double correction = 0;
  /// If true, the reduced axes stay in the result with length 1.
  bool keepdims = false;
};

/// Options of the reductions that return a position, such as `argmin`.
struct ArgOptions {
  /// The axis to search along. The default gives a position in the array flattened in C order.
  std::optional<std::int64_t> axis = std::nullopt;
  /// If true, the reduced axes stay in the result with length 1.
  bool keepdims = false;
};

/// Returns the sum over the chosen axes, by default all. No elements give 0. Bools and narrow
/// integers widen to 64 bits by default.
NDFUSE_API Array sum(Array x, const SumOptions& options = {});
/// Returns the product over the chosen axes, by default all. No elements give 1. Bools and narrow
/// integers widen to 64 bits by default.
NDFUSE_API Array prod(Array x, const SumOptions& options = {});
/// Returns the smallest element over the chosen axes, or NaN if any is NaN. Throws `ShapeError` if
/// there are no elements to choose from. To compare two arrays, use `minimum`.
NDFUSE_API Array min(Array x, const ReduceOptions& options = {});
/// Returns the largest element over the chosen axes, or NaN if any is NaN. Throws `ShapeError` if
/// there are no elements to choose from. To compare two arrays, use `maximum`.
NDFUSE_API Array max(Array x, const ReduceOptions& options = {});
/// Returns the mean over the chosen axes. Integers and bools give float64. No elements give NaN.
NDFUSE_API Array mean(Array x, const ReduceOptions& options = {});
/// Returns the variance over the chosen axes, by default the population variance. The result is
/// real, and integers and bools give float64.
NDFUSE_API Array var(Array x, const VarOptions& options = {});
/// Returns the standard deviation over the chosen axes: the square root of `var`. Python spells it
/// `std`.
NDFUSE_API Array stddev(Array x, const VarOptions& options = {});
/// Returns a bool array of whether any element is nonzero over the chosen axes. No elements give
/// false.
NDFUSE_API Array any(Array x, const ReduceOptions& options = {});
/// Returns a bool array of whether every element is nonzero over the chosen axes. No elements give
/// true.
NDFUSE_API Array all(Array x, const ReduceOptions& options = {});
/// Returns the number of nonzero elements over the chosen axes, as int64.
NDFUSE_API Array count_nonzero(Array x, const ReduceOptions& options = {});
/// Returns the position of the first smallest element, or of the first NaN if there is one, as
/// int64. Throws `ShapeError` if there are no elements to choose from.
NDFUSE_API Array argmin(Array x, const ArgOptions& options = {});
/// Returns the position of the first largest element, or of the first NaN if there is one, as
/// int64. Throws `ShapeError` if there are no elements to choose from.
NDFUSE_API Array argmax(Array x, const ArgOptions& options = {});

}  // namespace ndfuse
