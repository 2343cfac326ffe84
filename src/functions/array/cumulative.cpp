// Functions along a sequence: running sums and products, which invoke `Scan`, and `interp`, and
// differences and integrals, which compose other functions.
#include "ndfuse/sequences.hpp"

#include "elementwise/kernel.hpp"
#include "functions/array/common.hpp"
#include "functions/array/complex_parts.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/sorting.hpp"
#include "primitives/along_axis.hpp"

namespace ndfuse {
namespace {

Array cumulative(std::string_view op, bool multiplies, const Array& given,
                 const CumulativeOptions& options) {
  return invoke(op, {given}, [&] {
    const Array x = given.ndim() == 0 ? flattened(given) : given;
    if (!options.axis && x.ndim() > 1)
      fail<ArgumentError>(op, ": an axis is needed for shape ", x.shape());
    const std::size_t axis = normalize_axis(op, options.axis.value_or(0), x.shape().size());
    const DType dtype = options.dtype.value_or(widened_for_sum(x.dtype()));
    ops::require_castable(op, x.dtype(), dtype);
    Array terms = as_dtype(x, dtype);
    if (is_half(dtype) || dtype == bool_) terms = as_dtype(terms, is_half(dtype) ? float32 : int64);
    const Array out = invoke(Scan{multiplies, axis}, terms);
    if (!options.include_initial) return as_dtype(out, dtype);
    Shape shape = x.shape();
    shape[axis] = 1;
    const Array initial = full(shape, multiplies ? 1 : 0, {.dtype = dtype, .device = x.device()});
    return concat({initial, as_dtype(out, dtype)}, {axis});
  });
}

/// A long table that is looked up at few `points` is only sampled, so that the check costs no more
/// than the search does.
void require_ascending(const Array& knots, std::int64_t points) {
  constexpr std::int64_t longest_checked = 1024;
  constexpr std::int64_t samples = 16;
  const std::int64_t gaps = knots.size() - 1;
  const std::int64_t step = gaps < longest_checked || gaps / samples < points ? 1 : gaps / samples;
  const Layout& layout = layout_of(knots);
  const auto from = [&](std::int64_t first) {
    return view_of(
        knots,
        {{gaps / step}, {step * layout.strides[0]}, layout.offset + (first * layout.strides[0])});
  };
  const auto ascends_at_hand = [&] {
    const auto* const first = reinterpret_cast<const double*>(stored_data(knots));
    const std::int64_t apart = step * layout.strides[0];
    bool ascends = true;
    for (std::int64_t i = 0; i < gaps / step; ++i)
      ascends &= first[i * apart] <= first[(i + 1) * apart];
    return ascends;
  };
  const bool is_small = gaps / step < longest_checked && may_run_small(knots);
  if (!(is_small ? ascends_at_hand() : static_cast<bool>(all(from(step) >= from(0)))))
    fail<ArgumentError>("interp: xp must be ascending");
}

}  // namespace

Array cumulative_sum(const Array& x, const CumulativeOptions& options) {
  return cumulative("cumulative_sum", false, x, options);
}

Array cumulative_prod(const Array& x, const CumulativeOptions& options) {
  return cumulative("cumulative_prod", true, x, options);
}

Array diff(const Array& x, const DiffOptions& options) {
  return invoke(
      "diff", {x, options.prepend ? *options.prepend : x, options.append ? *options.append : x},
      [&] {
        const std::size_t axis = normalize_axis("diff", options.axis, x.shape().size());
        if (options.n < 0) fail<ArgumentError>("diff: n cannot be negative: ", options.n);
        Shape face = x.shape();
        face[axis] = 1;
        std::vector<Array> parts;
        for (const std::optional<Array>& part :
             {options.prepend, std::optional(x), options.append}) {
          if (part) parts.push_back(part->ndim() == 0 ? broadcast_to(*part, face) : *part);
        }
        Array result = parts.size() == 1 ? x : concat(parts, {axis});
        for (std::int64_t round = 0; round < options.n && result.shape()[axis] > 0; ++round) {
          const Array later = along(result, axis, slice(1, none));
          const Array earlier = along(result, axis, slice(0, -1));
          result = result.dtype() == bool_ ? later != earlier : later - earlier;
        }
        return result.is(x) ? copy(x) : result;
      });
}

Array gradient(const Array& x, const SampleOptions& options) {
  return invoke("gradient", {x, options.spacing}, [&] {
    const std::size_t axis = normalize_axis("gradient", options.axis, x.shape().size());
    if (x.shape()[axis] < 2)
      fail<ShapeError>("gradient: shape ", x.shape(), " has too few samples");
    const Array values = is_integer(x.dtype()) ? as_dtype(x, float64) : x;
    const auto slope = [&](const Index& to, const Index& from, double steps) {
      return (along(values, axis, to) - along(values, axis, from)) / (steps * options.spacing);
    };
    Array slopes = empty_like(values);
    along(slopes, axis, slice(1, -1)).assign(slope(slice(2, none), slice(0, -2), 2));
    along(slopes, axis, 0).assign(slope(1, 0, 1));
    along(slopes, axis, -1).assign(slope(-1, -2, 1));
    return slopes;
  });
}

Array trapezoid(const Array& y, const SampleOptions& options) {
  return invoke("trapezoid", {y, options.spacing}, [&] {
    const std::size_t axis = normalize_axis("trapezoid", options.axis, y.shape().size());
    const Array pairs = along(y, axis, slice(1, none)) + along(y, axis, slice(0, -1));
    return sum(pairs * options.spacing / 2.0, {.axis = options.axis});
  });
}

Array interp(const Array& x, const Array& xp, const Array& fp, const InterpOptions& options) {
  return invoke("interp", {x, xp, fp, options.left.value_or(0), options.right.value_or(0)}, [&] {
    require_vector("interp", "xp", xp);
    require_real("interp", result_type(x.dtype(), xp.dtype()));
    if (xp.size() == 0 || fp.shape() != xp.shape()) {
      fail<ShapeError>("interp: xp and fp must have one length above 0, not shapes ", xp.shape(),
                       " and ", fp.shape());
    }
    const Array knots = as_dtype(xp, float64);
    const Array values = as_dtype(fp, result_type(fp.dtype(), float64));
    require_ascending(knots, x.size());
    const auto between = [&](const Array& y) { return invoke(Interpolate{}, x, knots, y); };
    Array result = is_complex(values.dtype())
                       ? from_parts(between(real(values)), between(imag(values)))
                       : between(values);
    if (options.left) result = where(as_dtype(x, float64) < knots(0), *options.left, result);
    if (options.right) result = where(as_dtype(x, float64) > knots(-1), *options.right, result);
    return is_complex(values.dtype()) ? where(isnan(x), not_a_number, result) : result;
  });
}

}  // namespace ndfuse
