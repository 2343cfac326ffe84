// Derivatives are written in public ops, so that they fuse and can be differentiated again. The
// switch has no default, so an op that lacks one does not compile. For complex numbers, a cotangent
// is the derivative by the real part plus i times that by the imaginary part.
#include "primitives/derivatives.hpp"

#include <numbers>

#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/sequences.hpp"
#include "primitives/autodiff/recording.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse::autodiff {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::pi;
using std::numbers::sqrt2;
using enum Derivative::Reads;
using At = const Point&;

Array conjugate(const Array& z) { return is_complex(z.dtype()) ? conj(z) : z; }
Array or_one(const Array& divisor) { return where(divisor == 0, 1, divisor); }

/// The derivative of `gammaln`: reflection below 1/2, ten steps of the recurrence, and then the
/// asymptotic series.
Array digamma(const Array& given) {
  constexpr int steps = 10;
  const Array own = as_dtype(given, float64);
  const Array reflects = own < 0.5;
  const Array z = where(reflects, 1 - own, own);
  const Array r = 1 / square(z + steps);
  Array series = r * (1.0 / 12);
  for (const double term : {-691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12})
    series = r * (series + term);
  Array total = log(z + steps) - (0.5 / (z + steps)) - series;
  for (int step = 0; step < steps; ++step) total = total - (1 / (z + step));
  return where(reflects, total - (pi / tan(pi * (own - round(own)))), total);
}

/// None of `g` where an operand `loses`, and half of it at a tie. A NaN loses to nothing.
Array share(const Array& loses, At p) { return where(loses, 0, where(p.x == p.y, 0.5 * p.g, p.g)); }

/// `z / (x * x + y * y)` with no underflow, or 0 at the origin.
Array over_squares(const Array& z, At p) {
  const Array inverse = untraced([&] { return 1 / or_one(maximum(abs(p.x), abs(p.y))); });
  return z * inverse * inverse / or_one(square(p.x * inverse) + square(p.y * inverse));
}

Array gap(const Array& a, const Array& b) { return where(isinf(a) & (a == b), 0, a - b); }

/// The rule of an op of one operand, whose derivative is `slope(point)`.
template <class Slope>
Derivative::Partial by(unsigned reads, Slope /*slope*/) {
  return {reads, [](At p) { return chained(Slope()(p), p.g); }};
}

constexpr Derivative::Partial passed_on = {nothing, [](At p) { return p.g; }};
constexpr Derivative::Partial negated = {nothing, [](At p) { return -p.g; }};

}  // namespace

Derivative derivative_of(Op op, DType dtype) {
  // clang-format off
  switch (op) {
    case Op::where: return {{}, {x, [](At p) { return where(p.x, p.g, 0); }}, {x, [](At p) { return where(p.x, 0, p.g); }}};
    case Op::add: return {passed_on, passed_on};
    case Op::subtract: return {passed_on, negated};
    case Op::positive: case Op::real: case Op::nextafter: return {passed_on};
    case Op::negative: return {negated};
    case Op::conj: return {{nothing, [](At p) { return conjugate(p.g); }}};
    case Op::imag: return {{nothing, [](At p) { return p.g * std::complex(0.0, 1.0); }}};
    case Op::multiply: return {by(y, [](At p) { return p.y; }), by(x, [](At p) { return p.x; })};
    case Op::multiply_no_nan: return {{y, [](At p) { return special::multiply_no_nan(p.g, conjugate(p.y)); }}, by(x, [](At p) { return p.x; })};
    case Op::divide: return {by(y, [](At p) { return 1 / p.y; }), by(y | result, [](At p) { return -p.result / p.y; })};
    case Op::reciprocal: return {by(result, [](At p) { return -square(p.result); })};
    case Op::square: return {by(x, [](At p) { return 2 * p.x; })};
    case Op::sqrt: return {by(result, [](At p) { return 0.5 / p.result; })};
    case Op::cbrt: return {by(result, [](At p) { return (1.0 / 3) / square(p.result); })};
    case Op::pow: return {by(both, [](At p) { return p.y * pow(where((p.x == 0) & (p.y == 0), 1, p.x), p.y - 1); }),
                          by(x | result, [](At p) { return p.result * log(or_one(p.x)); })};
    case Op::abs: return {by(x, [](At p) { return conjugate(sign(p.x)); })};
    case Op::sign:
      if (!is_complex(dtype)) return {};
      return {{x | result, [](At p) { return chained(where(p.x == 0, 0, 1 / abs(p.x)), p.g - (p.result * real(conj(p.result) * p.g))); }}};
    case Op::copysign: return {by(both, [](At p) { return sign(p.x) * copysign(1, p.y); })};
    case Op::hypot: return {by(x | result, [](At p) { return p.x / or_one(p.result); }), by(y | result, [](At p) { return p.y / or_one(p.result); })};
    case Op::maximum: return {{both, [](At p) { return share(p.x < p.y, p); }}, {both, [](At p) { return share(p.y < p.x, p); }}};
    case Op::minimum: return {{both, [](At p) { return share(p.x > p.y, p); }}, {both, [](At p) { return share(p.y > p.x, p); }}};
    case Op::fmax: return {{both, [](At p) { return share((p.x < p.y) | isnan(p.x), p); }}, {both, [](At p) { return share((p.y < p.x) | isnan(p.y), p); }}};
    case Op::fmin: return {{both, [](At p) { return share((p.x > p.y) | isnan(p.x), p); }}, {both, [](At p) { return share((p.y > p.x) | isnan(p.y), p); }}};
    case Op::remainder: return {passed_on, by(both, [](At p) { return -floor_divide(p.x, p.y); })};
    case Op::fmod: return {passed_on, by(both | result, [](At p) { return round((p.result - p.x) / p.y); })};
    case Op::heaviside: return {{}, {x, [](At p) { return where(p.x == 0, p.g, 0); }}};
    case Op::scalb: return {{y, [](At p) { return special::scalb(p.g, p.y); }}};

    case Op::exp: return {by(result, [](At p) { return p.result; })};
    case Op::exp2: return {by(result, [](At p) { return ln2 * p.result; })};
    case Op::expm1: return {by(x, [](At p) { return exp(p.x); })};
    case Op::log: return {by(x, [](At p) { return 1 / p.x; })};
    case Op::log2: return {by(x, [](At p) { return (1 / ln2) / p.x; })};
    case Op::log10: return {by(x, [](At p) { return (1 / ln10) / p.x; })};
    case Op::log1p: return {by(x, [](At p) { return 1 / (1 + p.x); })};
    case Op::logaddexp: return {by(both, [](At p) { return special::expit(gap(p.x, p.y)); }), by(both, [](At p) { return special::expit(gap(p.y, p.x)); })};

    case Op::sin: return {by(x, [](At p) { return cos(p.x); })};
    case Op::cos: return {by(x, [](At p) { return -sin(p.x); })};
    case Op::tan: return {by(result, [](At p) { return 1 + square(p.result); })};
    case Op::asin: return {by(x, [](At p) { return 1 / sqrt((1 - p.x) * (1 + p.x)); })};
    case Op::acos: return {by(x, [](At p) { return -1 / sqrt((1 - p.x) * (1 + p.x)); })};
    case Op::atan: return {by(x, [](At p) { return 1 / (1 + square(p.x)); })};
    case Op::atan2: return {by(both, [](At p) { return over_squares(p.y, p); }), by(both, [](At p) { return -over_squares(p.x, p); })};
    case Op::sinh: return {by(x, [](At p) { return cosh(p.x); })};
    case Op::cosh: return {by(x, [](At p) { return sinh(p.x); })};
    case Op::tanh: return {by(result, [](At p) { return (1 - p.result) * (1 + p.result); })};
    case Op::asinh: return {by(x, [](At p) { return 1 / (is_complex(p.x.dtype()) ? sqrt(1 + square(p.x)) : hypot(p.x, 1)); })};
    case Op::acosh: return {by(x, [](At p) { return 1 / (sqrt(p.x - 1) * sqrt(p.x + 1)); })};
    case Op::atanh: return {by(x, [](At p) { return 1 / ((1 - p.x) * (1 + p.x)); })};

    case Op::erf: return {by(x, [](At p) { return 2 * inv_sqrtpi * exp(-square(p.x)); })};
    case Op::erfc: return {by(x, [](At p) { return -2 * inv_sqrtpi * exp(-square(p.x)); })};
    case Op::ndtr: return {by(x, [](At p) { return inv_sqrtpi / sqrt2 * exp(-0.5 * square(p.x)); })};
    case Op::ndtri: return {by(result, [](At p) { return sqrt2 / inv_sqrtpi * exp(0.5 * square(p.result)); })};
    case Op::gammaln: return {by(x, [](At p) { return digamma(p.x); })};
    case Op::expit: return {by(result, [](At p) { return p.result * (1 - p.result); })};
    case Op::logit: return {by(x, [](At p) { return 1 / (p.x * (1 - p.x)); })};

    // These are constant between their steps, or give no floats.
    case Op::ceil: case Op::floor: case Op::round: case Op::trunc: case Op::floor_divide: case Op::logb:
    case Op::equal: case Op::not_equal: case Op::greater: case Op::greater_equal: case Op::less: case Op::less_equal:
    case Op::isfinite: case Op::isinf: case Op::isnan: case Op::signbit:
    case Op::logical_and: case Op::logical_not: case Op::logical_or: case Op::logical_xor:
    case Op::bitwise_and: case Op::bitwise_invert: case Op::bitwise_left_shift: case Op::bitwise_or:
    case Op::bitwise_right_shift: case Op::bitwise_xor: case Op::bitwise_count: case Op::gcd: case Op::lcm:
    case Op::philox: case Op::normal_float32: case Op::normal_float64: case Op::uniform_below: case Op::binomial_from:
      break;
  }
  // clang-format on
  return {};
}

Array chained(const Array& slope, const Array& g) {
  return special::multiply_no_nan(conjugate(slope), g);
}

Array root_of_squares(const Array& squares) {
  return with_rule(
      {squares}, [&] { return sqrt(squares); },
      [](const Array& made) {
        return [saved = Saved(made)](Backward& step) {
          const Array root = *saved;
          step.give(0, chained(where(root == 0, 0, 0.5 / root), step.cotangent()));
        };
      });
}

Array products_of_others(const Array& factors) {
  const auto before = [](const Array& z) -> Array {
    return cumulative_prod(z, {.axis = -1, .include_initial = true})(ellipsis, slice(0, -1));
  };
  return before(factors) * flip(before(flip(factors, {-1})), {-1});
}

}  // namespace ndfuse::autodiff
