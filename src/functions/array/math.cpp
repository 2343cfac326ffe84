// The functions of math.hpp. Where NumPy's result follows from a formula, they use the same one, so
// that the bits agree.
#include "ndfuse/math.hpp"

#include <cmath>
#include <numbers>

#include "functions/array/common.hpp"
#include "functions/array/complex_parts.hpp"
#include "ndfuse/type_info.hpp"
#include "primitives/autodiff/recording.hpp"

namespace ndfuse {
namespace {

using std::numbers::pi;

/// `x` as the narrowest float that holds it, as `sqrt` would take it.
Array as_float(const Array& x) {
  return as_dtype(x, ops::operand_dtype(Op::sqrt, x.dtype()).value_or(x.dtype()));
}

/// Runs `formula` on real floats of at least 32 bits, and rounds its result to the float of `x`.
template <class Formula>
Array of_real(std::string_view op, const Array& x, const Formula& formula) {
  return invoke({op, true}, {x}, [&] {
    require_real(op, x.dtype());
    const Array floats = as_float(x);
    return as_dtype(formula(as_dtype(floats, working_dtype(floats.dtype()))), floats.dtype());
  });
}

/// `a / b`, as the floats of `x` would compute it.
double ratio_in(const Array& x, double a, double b) {
  return x.dtype() == float32 ? static_cast<float>(a) / static_cast<float>(b) : a / b;
}

Array rounded_real(const Array& x, int decimals) {
  const double scale = std::pow(10.0, std::fabs(static_cast<double>(decimals)));
  return decimals > 0 ? round(x * scale) / scale : round(x / scale) * scale;
}

/// `sin(t) / t`, in a form whose derivatives do not cancel near 0.
autodiff::Arrays sine_quotient(const autodiff::Arrays& operands) {
  const Array& t = operands[0];
  Array series = ones_like(t);
  for (int term = 16; term > 0; term -= 2) series = 1 - (series * square(t) / (term * (term + 1)));
  return {where(abs(t) < 0.5, series, sin(t) / t)};
}

}  // namespace

Array fabs(const Array& x) {
  return of_real("fabs", x, [](const Array& v) { return abs(v); });
}

Array rint(const Array& x) {
  return invoke({"rint", true}, {x}, [&] { return round(as_float(x)); });
}

Array around(const Array& x, int decimals) {
  return invoke({"around", true}, {x}, [&] {
    if (decimals == 0 || (decimals > 0 && !is_inexact(x.dtype()))) return round(x);
    if (!is_complex(x.dtype())) return as_dtype(rounded_real(x, decimals), x.dtype());
    return from_parts(rounded_real(real(x), decimals), rounded_real(imag(x), decimals));
  });
}

Array deg2rad(const Array& x) {
  return of_real("deg2rad", x, [](const Array& v) { return v * ratio_in(v, pi, 180); });
}

Array rad2deg(const Array& x) {
  return of_real("rad2deg", x, [](const Array& v) { return v * ratio_in(v, 180, pi); });
}

Array angle(const Array& z) {
  return invoke({"angle", true}, {z},
                [&] { return is_complex(z.dtype()) ? atan2(imag(z), real(z)) : atan2(0, z); });
}

Array sinc(const Array& x) {
  return invoke({"sinc", true}, {x}, [&] {
    const Array turned = x * pi;
    const auto quotient = [&] {
      const Array safe = where(turned, turned, finfo(turned.dtype()).eps);
      return autodiff::Arrays{sin(safe) / safe};
    };
    return autodiff::with_gradient_of({turned}, quotient, sine_quotient)[0];
  });
}

Array float_power(const Operand& x1, const Operand& x2) {
  return invoke({"float_power", true}, {x1, x2}, [&] {
    const auto widened = [](const Array& x) {
      return as_dtype(x, result_type(x.dtype(), float64));
    };
    if (x1.array() != nullptr) return pow(widened(*x1.array()), x2);
    if (x2.array() != nullptr) return pow(x1, widened(*x2.array()));
    return pow(x1, widened(asarray(x2.scalar())));
  });
}

Array logaddexp2(const Operand& x1, const Operand& x2) {
  return invoke({"logaddexp2", true}, {x1, x2}, [&] {
    // This takes both to the float that `logaddexp` would compute in.
    const Array a = copysign(x1, x2);
    const DType working = working_dtype(a.dtype());
    const Array first = as_array(x1, a.device(), working);
    const Array second = as_array(x2, a.device(), working);
    const Array gap = where(first == second, 0, -abs(first - second));
    return as_dtype(maximum(first, second) + (log1p(exp2(gap)) * std::numbers::log2e), a.dtype());
  });
}

Array spacing(const Array& x) {
  return invoke({"spacing", true}, {x}, [&] {
    const Array v = as_float(x);
    // Adding 0 turns -0 into +0.
    return nextafter(v, copysign(infinity, v + 0)) - v;
  });
}

Array ldexp(const Array& x1, const Array& x2) {
  return invoke({"ldexp", true}, {x1, x2}, [&] {
    require_integers("ldexp", "exponents", x2.dtype());
    return of_real("ldexp", x1,
                   [&](const Array& v) { return special::scalb(v, as_dtype(x2, v.dtype())); });
  });
}

std::pair<Array, Array> frexp(const Array& x) {
  const Array exponent = invoke({"frexp", true}, {x}, [&] {
    const Array below = special::logb(x);
    return as_dtype(where(isfinite(below), below + 1, 0), int32);
  });
  return {ldexp(x, -exponent), exponent};
}

std::pair<Array, Array> modf(const Array& x) {
  return {of_real("modf", x,
                  [](const Array& v) { return copysign(where(isinf(v), 0, v - trunc(v)), v); }),
          of_real("modf", x, [](const Array& v) { return trunc(v); })};
}

Array nan_to_num(const Array& x, const NanToNumOptions& options) {
  return invoke({"nan_to_num", true}, {x}, [&] {
    require_real("nan_to_num", x.dtype());
    if (!is_inexact(x.dtype())) return copy(x);
    const double greatest = finfo(x.dtype()).max;
    return where(isnan(x), options.nan,
                 where(x == infinity, options.posinf.value_or(greatest),
                       where(x == -infinity, options.neginf.value_or(-greatest), x)));
  });
}

Array polyval(const Array& p, const Array& x) {
  return invoke("polyval", {p, x}, [&] {
    require_vector("polyval", "the coefficients", p);
    if (p.size() == 0) return zeros_like(x);
    Array y = x * false;
    for (std::int64_t i = 0; i < p.size(); ++i) y = (i == 0 ? y : y * x) + p(i);
    return y;
  });
}

}  // namespace ndfuse
