// The `run_traced` of scans, sorts, searches and transforms.
#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/indexing.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/reduction.hpp"
#include "ndfuse/sorting.hpp"
#include "primitives/along_axis.hpp"
#include "primitives/autodiff/recording.hpp"
#include "primitives/derivatives.hpp"
#include "primitives/indexing.hpp"

namespace ndfuse {

using namespace autodiff;

namespace {

Array sums_from_end(const Array& x, std::size_t axis) {
  return flip(invoke(Scan{false, axis}, flip(x, {axis})), {axis});
}

/// The cotangent of `x`, whose running `products` along the last axis have the cotangent `g`. It
/// divides by nothing: the recurrence `s[i] = g[i] + x[i + 1] * s[i + 1]` is solved by doubling.
Array through_products(const Array& x, const Array& products, const Array& g) {
  const std::int64_t length = x.shape(-1);
  const auto moved = [](const Array& z, std::int64_t by, int fill) {
    const Array result = full_like(z, fill);
    if (by > 0) result(ellipsis, slice(0, -by)).assign(z(ellipsis, slice(by, none)));
    else result(ellipsis, slice(-by, none)).assign(z(ellipsis, slice(0, by)));
    return result;
  };
  Array sums = g;
  Array factors = moved(x, 1, 0);
  for (std::int64_t reach = 1; reach < length; reach *= 2) {
    sums = sums + chained(factors, moved(sums, reach, 0));
    factors = factors * moved(factors, reach, 0);
  }
  return chained(moved(products, -1, 1), sums);
}

/// What `Interpolate` computes, in ops that have rules.
Arrays piecewise_line(const Arrays& operands) {
  const Array& knots = operands[1];
  const Array& values = operands[2];
  const Array points = as_dtype(operands[0], float64);
  const Array after = searchsorted(knots, points, {.side = SearchSide::right});
  const Array left = maximum(after - 1, 0);
  const Array right = minimum(after, knots.size() - 1);
  const Array start = take(knots, left);
  const Array fraction = where(left == right, 0, (points - start) / (take(knots, right) - start));
  return {((1 - fraction) * take(values, left)) + (fraction * take(values, right))};
}

}  // namespace

Array Scan::run_traced(const Array& x) const {
  return with_rule(
      {x}, [&] { return invoke(*this, original_of(x)); },
      [&](const Array& result) -> Rule {
        if (!multiplies)
          return [along = axis](Backward& step) {
            step.give(0, sums_from_end(step.cotangent(), along));
          };
        return [along = axis, operand = Saved(x), made = Saved(result)](Backward& step) {
          const Array products = *made;
          const Array g = step.cotangent();
          const double least = real_part(g.dtype()) == float32 ? 1e-20 : 1e-200;
          if (all(isfinite(products) & (abs(products) > least)))
            return step.give(0, chained(1 / *operand, sums_from_end(chained(products, g), along)));
          const auto last = [&](const Array& z) { return moveaxis(z, along, -1); };
          step.give(0,
                    moveaxis(through_products(last(*operand), last(products), last(g)), -1, along));
        };
      });
}

Array Sort::run_traced(const Array& x) const {
  const auto forward = [&] { return invoke(*this, original_of(x)); };
  if (gives_positions) return untraced(forward);
  return with_rule({x}, forward, [&](const Array& /*result*/) {
    return [down = descending, operand = Saved(x)](Backward& step) {
      const Array order = invoke(Sort{true, down}, *operand);
      const Array g = step.cotangent();
      const std::int64_t length = g.shape(-1);
      Strides row_starts = dense_strides(g.shape());
      row_starts.back() = 0;
      const Array placed = empty_on(g, {g.size() / length, length}, g.dtype());
      invoke(Scatter{false, 1}, placed, g, order + positions(g.device(), g.shape(), row_starts));
      step.give(0, reshape(placed, g.shape()));
    };
  });
}

Array Search::run_traced(const Array& sorted, const Array& needles) const {
  return untraced([&] { return invoke(*this, sorted, needles); });
}

Array Interpolate::run_traced(const Array& points, const Array& knots, const Array& values) const {
  return with_gradient_of(
      {points, knots, values}, [&] { return Arrays{invoke(*this, points, knots, values)}; },
      piecewise_line)[0];
}

// The adjoint of an unscaled transform is the unscaled one in the other direction. The terms that a
// real transform leaves out are mirror images, so the others count twice.
Array Fft::run_traced(const Array& x) const {
  return with_rule(
      {x}, [&] { return invoke(*this, x); },
      [&](const Array& /*result*/) {
        return [own = *this](Backward& step) {
          const Fft adjoint = {own.real, !own.inverse, own.length};
          const Array g = step.cotangent();
          const auto aligned = [&](const Array& z) { return cast_copy(z, g.dtype(), Order::c); };
          if (!own.real) return step.give(0, invoke(adjoint, aligned(g)));
          const Array term = positions(g.device(), {(own.length / 2) + 1}, {1});
          const Array is_single = (term == 0) | (2 * term == own.length);
          if (!own.inverse)
            return step.give(0,
                             invoke(adjoint, aligned(where(is_single, ndfuse::real(g), 0.5 * g))));
          const Array terms = invoke(adjoint, aligned(g));
          step.give(0, where(is_single, terms, 2 * terms));
        };
      });
}

}  // namespace ndfuse
