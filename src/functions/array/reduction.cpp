// The public reductions, from `sum` to `var`. Each checks its axes, casts to a dtype that has a
// kernel, and invokes `Reduce` once or more.
#include "ndfuse/reduction.hpp"

#include <cstring>
#include <limits>

#include "elementwise/kernel.hpp"
#include "functions/array/common.hpp"
#include "ndfuse/evaluation.hpp"
#include "ndfuse/sequences.hpp"
#include "ndfuse/statistics.hpp"
#include "primitives/autodiff/recording.hpp"
#include "primitives/derivatives.hpp"
#include "primitives/reduce.hpp"

namespace ndfuse {
namespace {

using ops::Reduction;

/// Reduces arrays over the axes of one call. The constructor checks those axes against `x`.
class Reducer {
 public:
  Reducer(std::string_view op, const Array& x, const Axes& axis, bool keepdims)
      : op_(op), axes_(normalize_axes(op, axis, x.shape().size())), keepdims_(keepdims) {
    for (const std::int64_t reduced : axes_) count_ *= x.shape()[reduced];
  }

  /// The number of elements that are reduced to each result.
  std::int64_t count() const noexcept { return count_; }

  Reducer keeping_dims() const {
    Reducer kept = *this;
    kept.keepdims_ = true;
    return kept;
  }

  /// `x` must have a dtype that the reduction has a kernel for.
  Array reduce(Reduction reduction, const Array& x) const {
    const Reduce primitive = {reduction, axes_, keepdims_};
    if (count_ > 1 && x.size() > 0) return invoke(primitive, x);
    if (count_ == 0 && reduction != Reduction::sum && reduction != Reduction::prod)
      fail<ShapeError>(op_, ": axes ", axes_, " of shape ", x.shape(),
                       " have no elements to choose from");
    // With one element or none behind each result, there is nothing to combine.
    Shape shape = x.shape();
    for (const std::int64_t axis : axes_) shape[axis] = 1;
    const Array result = count_ == 1 && !ops::gives_position(reduction)
                             ? copy(x)
                             : full(shape, reduction == Reduction::prod ? 1 : 0,
                                    {primitive.result_dtype(x), x.device()});
    return keepdims_ ? result : Array(squeeze(result, axes_));
  }

  /// The products of floats, each multiplied from its first element to its last.
  Array product_in_order(const Array& x) const {
    Dims order;
    Shape shape = x.shape();
    for (const bool reduced : {false, true}) {
      for (std::int64_t axis = 0; axis < x.ndim(); ++axis) {
        if ((std::ranges::count(axes_, axis) > 0) == reduced) order.push_back(axis);
      }
    }
    for (const std::int64_t axis : axes_) shape[axis] = 1;
    const Array rows = reshape(permute_dims(x, order), {-1, count_});
    const Array result = reshape(cumulative_prod(rows, {.axis = 1})(slice(), -1), shape);
    return keepdims_ ? result : Array(squeeze(result, axes_));
  }

 private:
  std::string_view op_;
  Dims axes_;
  bool keepdims_;
  std::int64_t count_ = 1;
};

/// Runs the public function `op`. `body` takes a `Reducer` and returns the result, as one op.
template <class Body>
Array reduction_call(std::string_view op, const Array& x, const Axes& axis, bool keepdims,
                     const Body& body) {
  return invoke(op, {x}, [&] { return body(Reducer(op, x, axis, keepdims)); }, axis);
}

/// Half floats are reduced as float32.
Array without_halves(const Array& x) { return is_half(x.dtype()) ? cast_copy(x, float32) : x; }

/// The CPU multiplies long rows in groups, of which one may overflow while another is 0. So a
/// product that is out of the normal range is made again in order, if its factors both grow and
/// shrink it. A GPU keeps the exponents apart, and needs no check.
Array float_product(const Reducer& over, const Array& x) {
  constexpr std::int64_t longest_in_order = 4;
  Array grouped = over.reduce(Reduction::prod, x);
  if (over.count() <= longest_in_order || grouped.size() == 0 || capabilities(x).is_asynchronous)
    return grouped;
  const double least = real_part(x.dtype()) == float32 ? 0x1p-126 : 0x1p-1022;
  const Array is_doubtful = autodiff::untraced([&]() -> Array {
    eval(grouped);
    const Array is_normal = isfinite(grouped) & (abs(grouped) >= least);
    if (all(is_normal)) return {};
    const Array sizes = abs(x);
    const Array low = over.reduce(Reduction::min, sizes);
    const Array high = over.reduce(Reduction::max, sizes);
    return (!is_normal) & (low < 1) & (high > 1) & ((low > 0) | (grouped != 0));
  });
  if (is_doubtful.size() == 0 || !any(is_doubtful)) return grouped;
  return copy(where(is_doubtful, over.product_in_order(x), grouped));
}

Array accumulate(Reduction reduction, const Array& x, const SumOptions& options) {
  const std::string_view op = ops::name(reduction);
  return reduction_call(op, x, options.axis, options.keepdims, [&](const Reducer& over) {
    const DType dtype = options.dtype.value_or(widened_for_sum(x.dtype()));
    ops::require_castable(op, x.dtype(), dtype);
    const Array terms = without_halves(as_dtype(as_dtype(x, dtype), widened_for_sum(dtype)));
    const bool multiplies_floats = reduction == Reduction::prod && is_inexact(dtype);
    return as_dtype(multiplies_floats ? float_product(over, terms) : over.reduce(reduction, terms),
                    dtype);
  });
}

Array extreme(Reduction reduction, const Array& x, const ReduceOptions& options) {
  return reduction_call(
      ops::name(reduction), x, options.axis, options.keepdims, [&](const Reducer& over) {
        const Array found = as_dtype(over.reduce(reduction, without_halves(x)), x.dtype());
        // Which of several complex NaNs is found depends on the back end, so each is replaced by
        // (NaN, NaN).
        return is_complex(x.dtype())
                   ? where(isnan(found), std::complex(not_a_number, not_a_number), found)
                   : found;
      });
}

Array position(Reduction reduction, const Array& x, const ArgOptions& options) {
  return reduction_call(
      ops::name(reduction), x, options.axis ? Axes(*options.axis) : Axes(), options.keepdims,
      [&](const Reducer& over) { return over.reduce(reduction, without_halves(x)); });
}

/// `all` if `every` is set, and otherwise `any`: the minimum or the maximum of the bools.
Array truth(std::string_view op, bool every, const Array& x, const ReduceOptions& options) {
  return reduction_call(op, x, options.axis, options.keepdims, [&](const Reducer& over) {
    // With no elements, the identities of prod and sum are those of all and any.
    if (over.count() == 0) {
      return over.reduce(every ? Reduction::prod : Reduction::sum, as_dtype(x, bool_));
    }
    return over.reduce(every ? Reduction::min : Reduction::max, as_dtype(x, bool_));
  });
}

Array average(const Reducer& over, const Array& x) {
  const Array total = over.reduce(Reduction::sum, x);
  return total / over.count();
}

/// The sum of squared deviations of a real `x`, in two passes. The second also sums the deviations,
/// which cancels the rounding error of the mean.
Array corrected_squares(const Reducer& over, const Array& x) {
  const Array deviation = x - average(over.keeping_dims(), x);
  const Array squares = over.reduce(Reduction::sum, square(deviation));
  const Array drift = over.reduce(Reduction::sum, deviation);
  // If both terms overflowed, their difference would be NaN. Capping the second keeps it infinite.
  const double largest =
      x.dtype() == float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  return maximum(squares - minimum(drift * (drift / over.count()), largest), 0);
}

Array squared_deviations(const Reducer& over, const Array& x) {
  return autodiff::with_rule(
      {x}, [&] { return corrected_squares(over, x); },
      [&](const Array& /*result*/) {
        return [kept = over.keeping_dims(), saved = autodiff::Saved(x)](autodiff::Backward& step) {
          const Array values = *saved;
          const Array centre = average(kept, values);
          const Array g = 2 * reshape(step.cotangent(), centre.shape());
          step.give(0, autodiff::chained(values - centre, g));
        };
      });
}

/// The variance, or with `root`, the standard deviation.
Array spread(std::string_view op, bool root, const Array& x, const VarOptions& options) {
  const DType dtype = inexact_dtype(x.dtype());
  return reduction_call(op, x, options.axis, options.keepdims, [&](const Reducer& over) {
    const double freedom = static_cast<double>(over.count()) - options.correction;
    const Array values = without_halves(as_dtype(x, dtype));
    const Array total = is_complex(dtype) ? squared_deviations(over, real(values)) +
                                                squared_deviations(over, imag(values))
                                          : squared_deviations(over, values);
    const Array variance = total / (freedom > 0 ? freedom : not_a_number);
    return as_dtype(root ? autodiff::root_of_squares(variance) : variance, real_part(dtype));
  });
}

}  // namespace

Array sum(Array x, const SumOptions& options) {
  return accumulate(Reduction::sum, taken(x), options);
}
Array prod(Array x, const SumOptions& options) {
  return accumulate(Reduction::prod, taken(x), options);
}
Array min(Array x, const ReduceOptions& options) {
  return extreme(Reduction::min, taken(x), options);
}
Array max(Array x, const ReduceOptions& options) {
  return extreme(Reduction::max, taken(x), options);
}
Array argmin(Array x, const ArgOptions& options) {
  return position(Reduction::argmin, taken(x), options);
}
Array argmax(Array x, const ArgOptions& options) {
  return position(Reduction::argmax, taken(x), options);
}
Array any(Array x, const ReduceOptions& options) { return truth("any", false, taken(x), options); }
Array all(Array x, const ReduceOptions& options) { return truth("all", true, taken(x), options); }
Array var(Array x, const VarOptions& options) { return spread("var", false, taken(x), options); }
Array stddev(Array x, const VarOptions& options) { return spread("std", true, taken(x), options); }

Array mean(Array given, const ReduceOptions& options) {
  const Array x = taken(given);
  const DType dtype = inexact_dtype(x.dtype());
  return reduction_call("mean", x, options.axis, options.keepdims, [&](const Reducer& over) {
    return as_dtype(average(over, without_halves(as_dtype(x, dtype))), dtype);
  });
}

Array count_nonzero(Array given, const ReduceOptions& options) {
  const Array x = taken(given);
  if (const auto count = options.axis.listed() || options.keepdims ? none : count_small(x)) {
    Array result = dense_on(x, {}, int64);
    std::memcpy(storage_of(result).data, &*count, sizeof *count);
    return result;
  }
  return reduction_call("count_nonzero", x, options.axis, options.keepdims,
                        [&](const Reducer& over) {
                          return over.reduce(Reduction::sum, as_dtype(as_dtype(x, bool_), int64));
                        });
}

Array ptp(const Array& x, const ReduceOptions& options) {
  return invoke("ptp", {x}, [&] { return max(x, options) - min(x, options); });
}

Array average(const Array& x, const Array& weights, const ReduceOptions& options) {
  return invoke("average", {x, weights}, [&] {
    const DType dtype = result_type(is_inexact(x.dtype()) ? x.dtype() : float64, weights.dtype());
    const Array each = broadcast_to(as_dtype(weights, dtype), x.shape());
    const SumOptions along = {.axis = options.axis, .keepdims = options.keepdims};
    return sum(x * each, along) / sum(each, along);
  });
}

}  // namespace ndfuse
