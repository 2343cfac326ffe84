// Sorts and searches. These functions move the axis last, cast to a dtype that the job takes, and
// invoke `Sort` or `Search`.
#include "ndfuse/sorting.hpp"

#include "functions/array/selection.hpp"
#include "primitives/along_axis.hpp"

namespace ndfuse {
namespace {

/// The order that sorts complex rows: a stable sort by the imaginary parts, and then another by the
/// real ones. A number with a NaN in either part goes last.
Array complex_order(const Array& x, bool descending) {
  const auto order_by = [&](const Array& z, const Array& part) {
    return invoke(Sort{true, descending}, where(isnan(z), not_a_number, part));
  };
  const Array first = order_by(x, imag(x));
  const Array partly = take_along_axis(x, first);
  return take_along_axis(first, order_by(partly, real(partly)));
}

Array sort_call(std::string_view op, bool gives_positions, const Array& x,
                const SortOptions& options) {
  return invoke(op, {x}, [&]() -> Array {
    const std::size_t axis = normalize_axis(op, options.axis, x.shape().size());
    const Array rows = moveaxis(x, axis, -1);
    Array result = is_complex(x.dtype())
                       ? complex_order(rows, options.descending)
                       : invoke(Sort{gives_positions, options.descending},
                                gives_positions ? rows : with_room_for_keys(rows));
    if (!gives_positions)
      result = is_complex(x.dtype()) ? take_along_axis(rows, result) : as_dtype(result, x.dtype());
    return moveaxis(result, -1, axis);
  });
}

}  // namespace

Array sort(const Array& x, const SortOptions& options) {
  return sort_call("sort", false, x, options);
}

Array argsort(const Array& x, const SortOptions& options) {
  return sort_call("argsort", true, x, options);
}

TopKResult top_k(const Array& x, std::int64_t k, const TopKOptions& options) {
  const ApiCall call("top_k", x, k);
  const std::size_t axis = normalize_axis("top_k", options.axis, x.shape().size());
  if (k < 0 || k > x.shape()[axis])
    fail<ArgumentError>("top_k: k must be from 0 to ", x.shape()[axis], ", not ", k);
  const bool descending = options.mode == Extreme::largest;
  const Array indices = [&]() -> Array {
    if (k == 0 || is_complex(x.dtype()))
      return copy(along(argsort(x, {options.axis, descending}), axis, slice(0, k)));
    const autodiff::Untraced positions_have_no_gradient;
    return moveaxis(first_in_order(moveaxis(x, axis, -1), k, descending), -1, axis);
  }();
  return {take_along_axis(x, indices, {options.axis}), indices};
}

Array searchsorted(const Array& x1, const Operand& x2, const SearchOptions& options) {
  return invoke("searchsorted", {x1, x2}, [&] {
    require_vector("searchsorted", "x1", x1);
    if (options.sorter && options.sorter->shape() != x1.shape()) {
      fail<ShapeError>("searchsorted: a sorter of shape ", options.sorter->shape(),
                       " does not fit ", x1.shape());
    }
    // A plain number keeps its own dtype if the array's cannot hold it.
    const bool is_weak =
        x2.array() == nullptr && (is_inexact(x1.dtype()) || fits(x2.scalar(), x1.dtype()));
    const Array given = as_array(
        x2, x1.device(), is_weak ? std::optional(result_type(x1.dtype(), x2.scalar())) : none);
    DType dtype = result_type(x1.dtype(), given.dtype());
    require_real("searchsorted", dtype);
    const bool mixes_signs =
        is_integer(x1.dtype()) && is_integer(given.dtype()) && dtype == float64;
    if (mixes_signs) dtype = x1.dtype() == uint64 ? uint64 : int64;

    const Array sorted = as_dtype(options.sorter ? take(x1, *options.sorter) : x1, dtype);
    const Array needles = dense(as_dtype(given, dtype));
    Array out = invoke(Search{options.side == SearchSide::right}, sorted, needles);
    // No dtype holds both uint64 and a signed integer. A needle that wrapped in the cast is below
    // all of an unsigned `x1`, or above all of a signed one.
    return mixes_signs ? where(given == needles, out, dtype == uint64 ? 0 : x1.size()) : out;
  });
}

}  // namespace ndfuse
