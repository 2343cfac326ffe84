// Statistics: reductions that skip NaN, quantiles, histograms, covariances and softmax.

#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "ndfuse/reduction.hpp"

namespace ndfuse {

/// Returns the sum over the chosen axes, skipping NaN. Where all elements are NaN, the result is 0.
NDFUSE_API Array nansum(const Array& x, const SumOptions& options = {});
/// Returns the product over the chosen axes, skipping NaN. Where all elements are NaN, the result
/// is 1.
NDFUSE_API Array nanprod(const Array& x, const SumOptions& options = {});
/// Returns the smallest element over the chosen axes, skipping NaN. Where all elements are NaN, the
/// result is NaN. Throws `ShapeError` if there are no elements, and `DTypeError` for complex input.
NDFUSE_API Array nanmin(const Array& x, const ReduceOptions& options = {});
/// Returns the largest element over the chosen axes, skipping NaN. Where all elements are NaN, the
/// result is NaN. Throws `ShapeError` if there are no elements, and `DTypeError` for complex input.
NDFUSE_API Array nanmax(const Array& x, const ReduceOptions& options = {});
/// Returns the mean over the chosen axes, skipping NaN. Where all elements are NaN, the result is
/// NaN.
NDFUSE_API Array nanmean(const Array& x, const ReduceOptions& options = {});
/// Returns the variance over the chosen axes, skipping NaN. Where all elements are NaN, the result
/// is NaN.
NDFUSE_API Array nanvar(const Array& x, const VarOptions& options = {});
/// Returns the standard deviation over the chosen axes, skipping NaN. Where all elements are NaN,
/// the result is NaN.
NDFUSE_API Array nanstd(const Array& x, const VarOptions& options = {});
/// Returns the int64 position of the first smallest element, skipping NaN. Throws `ArgumentError`
/// if all the elements to choose from are NaN.
NDFUSE_API Array nanargmin(const Array& x, const ArgOptions& options = {});
/// Returns the int64 position of the first largest element, skipping NaN. Throws `ArgumentError` if
/// all the elements to choose from are NaN.
NDFUSE_API Array nanargmax(const Array& x, const ArgOptions& options = {});

/// How a quantile that falls between two elements is chosen, as in NumPy.
enum class QuantileMethod : std::uint8_t {
  /// Interpolates linearly between the two.
  linear,
  /// Takes the smaller element.
  lower,
  /// Takes the larger element.
  higher,
  /// Takes the mean of the two.
  midpoint,
  /// Takes the nearer element, or on a tie, the one at an even position in sorted order.
  nearest
};

/// Options of `quantile` and `nanquantile`.
struct QuantileOptions {
  /// The axes to reduce. The default is all of them.
  Axes axis = {};
  /// How a quantile between two elements is chosen.
  QuantileMethod method = QuantileMethod::linear;
  /// If true, the reduced axes stay in the result with length 1.
  bool keepdims = false;
};

/// Returns the quantiles `q` over the chosen axes, or NaN if any element is NaN. If `q` is an
/// array, its axes come first in the result. Throws `ArgumentError` unless `q` is from 0 to 1, and
/// `DTypeError` for complex input.
NDFUSE_API Array quantile(const Array& x, const Operand& q, const QuantileOptions& options = {});
/// Returns the quantiles `q` over the chosen axes, skipping NaN. If `q` is an array, its axes come
/// first in the result. Throws `ArgumentError` unless `q` is from 0 to 1, and `DTypeError` for
/// complex input.
NDFUSE_API Array nanquantile(const Array& x, const Operand& q, const QuantileOptions& options = {});
/// Returns the median over the chosen axes, or NaN if any element is NaN. Integers give float64,
/// and complex input throws `DTypeError`.
NDFUSE_API Array median(const Array& x, const ReduceOptions& options = {});
/// Returns the median over the chosen axes, skipping NaN. Where all elements are NaN, the result is
/// NaN. Complex input throws `DTypeError`.
NDFUSE_API Array nanmedian(const Array& x, const ReduceOptions& options = {});

/// Returns the range of the values along the axes: `max - min`. Throws as those do.
NDFUSE_API Array ptp(const Array& x, const ReduceOptions& options = {});
/// Returns the weighted mean along the axes: `sum(x * weights) / sum(weights)`. `weights` is
/// broadcast to the shape of `x`, or the call throws `ShapeError`. Integers and bools give float64.
/// Weights that sum to 0 give an infinity or NaN.
NDFUSE_API Array average(const Array& x, const Array& weights, const ReduceOptions& options = {});

/// Options of `bincount`.
struct BincountOptions {
  /// A weight for each element of `x`. If given, each bin holds the sum of its weights, in double
  /// precision, rather than an int64 count.
  std::optional<Array> weights = std::nullopt;
  /// The fewest bins in the result.
  std::int64_t minlength = 0;
};

/// Returns how often each integer from 0 to `max(x)` occurs in `x`. Throws `ShapeError` unless `x`
/// is a vector, `DTypeError` unless it holds integers or bools, and `ArgumentError` for a negative
/// element.
NDFUSE_API Array bincount(const Array& x, const BincountOptions& options = {});

/// Options of `histogram`.
struct HistogramOptions {
  /// The lowest and highest edge, when `bins` is a count. The default is from the smallest element
  /// to the largest. Elements outside the range are not counted.
  std::optional<std::pair<double, double>> range = std::nullopt;
  /// If true, the result is a probability density, whose integral over the bins is 1.
  bool density = false;
  /// A weight for each element, with the shape of `x`. By default each element counts as 1.
  std::optional<Array> weights = std::nullopt;
};

/// The result of `histogram`.
struct HistogramResult {
  /// Each bin's count as int64, or its sum of weights or its density.
  Array hist;
  /// The edges of the bins, one more than there are bins.
  Array bin_edges;
};

/// Returns the histogram of all elements of `x`. `bins` is a number of equal bins, or a vector of
/// edges. A bin includes its left edge, and the last bin also its right edge. Throws
/// `ArgumentError` if the range is not finite or the edges do not ascend, and `DTypeError` for
/// complex input.
NDFUSE_API HistogramResult histogram(const Array& x, const Operand& bins = 10,
                                     const HistogramOptions& options = {});

/// Options of `cov` and `corrcoef`.
struct CovOptions {
  /// More variables, laid out like those of `x`, which follow them in the result.
  std::optional<Array> y = std::nullopt;
  /// If true, each row is a variable and each column an observation. If false, the reverse.
  bool rowvar = true;
  /// NumPy's `ddof`: `cov` divides by the number of observations minus this. `corrcoef` ignores it.
  double correction = 1;
};

/// Returns the covariance matrix of the variables in `x`, by default its rows. A single variable
/// gives an array of rank 0. Throws `ShapeError` unless `x` is a vector or a matrix.
NDFUSE_API Array cov(const Array& x, const CovOptions& options = {});
/// Returns the matrix of Pearson correlations between the variables in `x`, by default its rows.
/// Throws `ShapeError` unless `x` is a vector or a matrix.
NDFUSE_API Array corrcoef(const Array& x, const CovOptions& options = {});

/// Returns `log(sum(exp(x)))` over the chosen axes, without overflow in the exponentials. Complex
/// input throws `DTypeError`.
NDFUSE_API Array logsumexp(const Array& x, const ReduceOptions& options = {});

/// Options of `softmax`.
struct SoftmaxOptions {
  /// The axes over which the result sums to 1. The default is all of them, as in SciPy.
  Axes axis = {};
};

/// Returns `exp(x) / sum(exp(x))`, summing over the chosen axes (by default all), without overflow
/// in the exponentials. Complex input throws `DTypeError`.
NDFUSE_API Array softmax(const Array& x, const SoftmaxOptions& options = {});

}  // namespace ndfuse
