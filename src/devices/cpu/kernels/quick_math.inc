// The *quick forms* of the transcendental ops: straight-line code for an op's common range, which
// needs FMA. Each also gives the mask of its *rare* lanes, which lie outside that range and must be
// computed some other way.
//
// They are written once, over an abstract vector type `V`. kernels/math.cpp includes this file with
// Highway's vectors, and codegen/lowering.cpp with vectors that emit machine code, so the two agree
// in every bit. The includer defines NDFUSE_QUICK, the attribute of an inlined function. `V` has:
// - `Real`, the type of a lane, and `constant(number)` and `pattern(bits)`, which fill all lanes;
// - the operators `+ - * /` on numbers and `& | ^` on bits;
// - `fma`, `fnma` (c - a * b), `fms` (a * b - c), `min`, `max` and `sqrt`;
// - `less`, `not_less` and `not_equal`, whose masks are vectors too, and `select`;
// - `shift_left`, `shift_right`, `add_bits` and `subtract_bits`, on lanes as integers.
// The polynomials are Chebyshev fits, with the highest power first.

template <class V>
struct Format {
  using Real = V::Real;
  using Limits = std::numeric_limits<Real>;
  static constexpr bool single = sizeof(Real) == 4;
  static constexpr int bits = 8 * sizeof(Real);
  static constexpr int fraction_bits = Limits::digits - 1;
  static constexpr int bias = Limits::max_exponent - 1;
  /// Adding this to a small number rounds it to a whole one, which is left in the lowest bits.
  static constexpr double shifter = single ? 0x1.8p23 : 0x1.8p52;
  /// Within this range of `x`, `exp(x)` and its inverse are normal.
  static constexpr double exp_limit = single ? 87 : 708;

  static constexpr std::uint64_t bits_of(double value) {
    return std::bit_cast<std::conditional_t<single, std::uint32_t, std::uint64_t>>(static_cast<Real>(value));
  }
};

template <class V>
struct Quick {
  V value;
  V rare;
};

template <class V>
NDFUSE_QUICK V sign_bit(V x) {
  return x & x.constant(-0.0);
}

template <class V>
NDFUSE_QUICK V magnitude(V x) {
  return x & x.pattern(Format<V>::bits_of(-0.0) - 1);
}

/// The lanes that are NaN, or are not strictly between the bounds.
template <class V>
NDFUSE_QUICK V outside(V x, double low, double high) {
  return not_less(x.constant(low), x) | not_less(x, x.constant(high));
}

/// Horner's rule, with the coefficients for float32 or those for float64, times `factor`.
template <class V, std::size_t few, std::size_t many>
NDFUSE_QUICK V polynomial(V x, const double (&for_single)[few], const double (&for_double)[many], double factor = 1) {
  const double* const terms = Format<V>::single ? for_single : for_double;
  V sum = x.constant(factor * terms[0]);
#pragma GCC unroll 16
  for (std::size_t i = 1; i < (Format<V>::single ? few : many); ++i) sum = fma(sum, x, x.constant(factor * terms[i]));
  return sum;
}

/// `exp(x)` as `scale * (1 + growth)`, where `scale` is a power of two.
template <class V>
struct Exponential {
  V scale;
  V growth;

  NDFUSE_QUICK V exp() const { return fma(scale, growth, scale); }
  NDFUSE_QUICK V expm1() const { return fma(scale, growth, scale - scale.constant(1)); }
};

/// `x` as `n * log(2) + coarse + n * excess`, for a whole `n`. The excess makes up for the rounding
/// of log(2).
template <class V>
struct Halvings {
  V n;
  V coarse;
  V excess;
  /// Two to the power of `n + raised`.
  V scale;
};

template <class V>
NDFUSE_QUICK Halvings<V> halvings(V x, int raised = 0) {
  using F = Format<V>;
  const V shifter = x.constant(F::shifter + F::bias + raised);
  const V shifted = fma(x, x.constant(std::numbers::log2e), shifter);
  const V n = shifted - shifter;
  return {n, fnma(n, x.constant(std::numbers::ln2), x), x.constant(F::single ? 1.904654299957768e-09 : -2.3190468138462996e-17),
          shift_left(shifted, F::fraction_bits)};
}

/// `factor * (expm1(r) - r) / r^2`, up to log(2) / 2.
template <class V>
NDFUSE_QUICK V exp_curve(V r, double factor = 1) {
  return polynomial(r, {0.0013926181810489343, 0.008363177629994445, 0.041666554627878084, 0.16666576998242924, 0.5},
                    {2.510038319586702e-08, 2.7620085455018414e-07, 2.7557268464831627e-06, 2.4801521302241082e-05,
                     0.00019841269863050506, 0.001388888891720967, 0.008333333333330063, 0.041666666666624136,
                     0.16666666666666669, 0.5000000000000001}, factor);
}

/// The exponential of `x + *tail`, with care for the last bit of its growth.
template <class V>
NDFUSE_QUICK Exponential<V> exponential(V x, const V* tail = nullptr) {
  const auto [n, coarse, excess, scale] = halvings(x);
  const V fine = tail != nullptr ? fma(n, excess, *tail) : n * excess;
  const V r = coarse + fine;
  const V curve = exp_curve(r);
  return {scale, coarse + fma(r * r, curve, fine)};
}

/// Masked scores and narrow Gaussians often underflow, so that is not left as rare. The scale is
/// raised and the polynomial lowered, by so much that the scale is 0 just where the result is.
template <class V>
NDFUSE_QUICK Quick<V> plain_exp(V x) {
  using F = Format<V>;
  constexpr int raised = F::single ? 25 : 53;
  constexpr double lowered = 1.0 / (std::uint64_t{1} << raised);
  const auto [n, coarse, excess, scale] = halvings(max(x.constant(-(F::bias + raised) * std::numbers::ln2), x), raised);
  const V r = fma(n, excess, coarse);
  const V slope = fma(exp_curve(r, lowered), r, x.constant(lowered));
  return {fma(slope, r, x.constant(lowered)) * scale, not_less(x, x.constant((F::bias - raised) * std::numbers::ln2))};
}

/// Two to the power of `x`, which is exact where `x` is whole.
template <class V>
NDFUSE_QUICK Quick<V> power_of_two(V x) {
  using F = Format<V>;
  const V shifter = x.constant(F::shifter + F::bias);
  const V shifted = x + shifter;
  const V fraction = x - (shifted - shifter);
  const V ln2 = x.constant(std::numbers::ln2);
  const V r = fraction * ln2;
  const V growth = fma(fraction, ln2, r * r * exp_curve(r));
  return {Exponential<V>{shift_left(shifted, F::fraction_bits), growth}.exp(), not_less(magnitude(x), x.constant(F::bias - 2))};
}

/// A positive normal number as `2^exponent * (1 + excess)`, with `1 + excess` within a factor of
/// the root of 2 from 1.
template <class V>
struct Split {
  V exponent;
  V excess;
};

template <class V>
NDFUSE_QUICK Split<V> split(V x) {
  using F = Format<V>;
  constexpr std::uint64_t lowest = F::bits_of(1 / std::numbers::sqrt2);
  constexpr double unit = std::uint64_t{1} << F::fraction_bits;
  const V moved = add_bits(x, x.pattern(F::bits_of(1) - lowest));
  const V exponent = (shift_right(moved, F::fraction_bits) | x.constant(unit)) - x.constant(unit + F::bias);
  const V fraction = moved & x.pattern((std::uint64_t{1} << F::fraction_bits) - 1);
  return {exponent, add_bits(fraction, x.pattern(lowest)) - x.constant(1)};
}

/// Newton's method for the inverse root needs no division. The last step is for the root itself, and
/// has an exact residual, so that a perfect cube gives its root exactly.
template <class V>
NDFUSE_QUICK Quick<V> cube_root(V x) {
  using F = Format<V>;
  const V one = x.constant(1);
  const V third = x.constant(1.0 / 3);
  const V shifter = x.constant(F::shifter);
  const auto [k, f] = split(magnitude(x));
  const V thirds = fma(k, third, shifter);
  // What is left of the exponent is -1, 0 or 1.
  const V left = fnma(thirds - shifter, x.constant(3), k);
  const V m = (f + one) * fma(fma(left, x.constant(0.25), x.constant(0.75)), left, one);
  constexpr double guess[] = {-0.15440032, 0.23687249, -0.33499816, 0.99980657};
  V r = polynomial(f, guess, guess) * fma(fma(left, x.constant(0.02681079), x.constant(-0.23311026)), left, one);
  for (int step = 0; step < (F::single ? 1 : 2); ++step) r = fma(r * third, fnma(m * r, r * r, one), r);
  const V y = m * r * r;
  const V square = y * y;
  const V root = fnma(fma(fms(y, y, square), y, fms(square, y, m)), r * r * third, y);
  const V is_nonzero = not_equal(x, x.constant(0));
  return {(add_bits(root, shift_left(thirds, F::fraction_bits)) & is_nonzero) | sign_bit(x),
          outside(magnitude(x), F::Limits::min(), F::Limits::max()) & is_nonzero};
}

/// `log1p(f) - f`, for the excess of a `Split`. It uses log1p(f) = 2 * atanh(f / (2 + f)).
template <class V>
NDFUSE_QUICK V log_remainder(V f) {
  const V s = f / (f + f.constant(2));
  const V z = s * s;
  const V half_square = f * f.constant(0.5) * f;
  const V series = polynomial(z, {0.29582022525447155, 0.399887348431284, 0.6666668515139675},
                              {0.14619164777231927, 0.15331501721203059, 0.1818289574680159, 0.22222211043822485,
                               0.28571428626533335, 0.3999999999989827, 0.666666666666667});
  return fms(s, fma(z, series, half_square), half_square);
}

/// What is left of `value` once it is rounded to a lane.
template <class V>
constexpr double rounding_of(long double value) {
  return static_cast<double>(value - static_cast<V::Real>(static_cast<double>(value)));
}

template <class V>
NDFUSE_QUICK V natural_log(const Split<V>& x, V remainder) {
  const V low = fma(x.exponent, remainder.constant(rounding_of<V>(std::numbers::ln2_v<long double>)), remainder);
  return fma(x.exponent, low.constant(std::numbers::ln2), x.excess + low);
}

/// The logarithm to the base in which 2 has the logarithm `of_two`, and e has `of_e`.
template <class V>
NDFUSE_QUICK V log_to_base(V x, long double of_two, long double of_e) {
  const auto [k, f] = split(x);
  V low = f * x.constant(rounding_of<V>(of_e));
  if (of_two != 1) low = fma(k, x.constant(rounding_of<V>(of_two)), low);
  const V factor = x.constant(static_cast<double>(of_e));
  return fma(k, x.constant(static_cast<double>(of_two)), fma(f, factor, fma(log_remainder(f), factor, low)));
}

template <class V>
NDFUSE_QUICK V log_of_one_plus(V x) {
  const V sum = x + x.constant(1);
  const Split<V> parts = split(sum);
  // The quotient puts back what the sum rounded away.
  return natural_log(parts, log_remainder(parts.excess) + ((x - (sum - x.constant(1))) / sum));
}

/// `exp(y * log(x))`, with the logarithm and the product in twice the precision of a lane, since
/// the exponential magnifies their errors by up to `exp_limit`.
template <class V>
NDFUSE_QUICK Quick<V> power(V x, V y) {
  using F = Format<V>;
  const V two = x.constant(2);
  const V size = magnitude(x);
  const auto [k, f] = split(size);
  const V divisor = f + two;
  const V inverse = x.constant(1) / divisor;
  const V s = f * inverse;
  const V s_error = fnma(s, (two - divisor) + f, fnma(s, divisor, f)) * inverse;
  const V z = s * s;
  const V cube = z * s;
  const V cube_error = fma(fms(s, s, z), s, fms(z, s, cube));
  // log1p(f) = 2 s + (2 / 3) s^3 + s^5 * series. Each `_error` is what a rounding lost.
  const V two_thirds = x.constant(2.0 / 3);
  const V third = cube * two_thirds;
  const V series = polynomial(z, {0.191223024201568, 0.22204694123584776, 0.285715324219686, 0.39999999904198746},
                              {0.11725603264469439, 0.11706004249827273, 0.13334813369132756, 0.15384594802855814,
                               0.18181818336888542, 0.22222222221649282, 0.28571428571429375, 0.4});
  V low = fma(cube_error, two_thirds, fms(cube, two_thirds, third));
  low = fma(s_error + s_error, fma(z, z, z) + x.constant(1), low);
  const V leading = (s + s) + third;
  low = low + (((s + s) - leading) + third);
  // This part of log(2) has so few bits that its product with an exponent is exact.
  constexpr double short_ln2 = F::single ? 0x1.62e4p-1 : 0x1.62e42feep-1;
  const V whole = k * x.constant(short_ln2);
  const V high = whole + leading;
  low = fma(k, x.constant(F::single ? 1.4286068203094172e-6 : 1.9082149292705877e-10), low + ((whole - high) + leading));
  low = fma(cube, fma(z, series, x.constant(rounding_of<V>(2.0L / 3))), low);
  const V logarithm = high + low;
  const V product = y * logarithm;
  const V tail = fma(y, (high - logarithm) + low, fms(y, logarithm, product));

  // A negative number has a power only if that is whole, and keeps its sign if it is odd.
  const V shifter = x.constant(F::shifter);
  const V shifted = y + shifter;
  const V is_not_whole = not_equal(shifted - shifter, y) | not_less(magnitude(y), x.constant(F::shifter / 4));
  return {exponential(product, &tail).exp() | (shift_left(shifted, F::bits - 1) & x),
          outside(size, F::Limits::min(), F::Limits::max()) | not_less(magnitude(product), x.constant(F::exp_limit)) |
              (less(x, x.constant(0)) & is_not_whole)};
}

/// Sine, cosine or tangent. The angle is reduced by a whole number of quarter turns, with a quarter
/// turn in three parts so that no digits are lost near its multiples.
template <Op op, class V>
NDFUSE_QUICK Quick<V> trigonometric(V x) {
  using F = Format<V>;
  const V size = magnitude(x);
  const V shifter = x.constant(F::shifter);
  const V shifted = fma(size, x.constant(2 / std::numbers::pi), shifter);
  const V n = shifted - shifter;
  V r = fnma(n, x.constant(std::numbers::pi / 2), size);
  r = fnma(n, x.constant(F::single ? -4.371138828673793e-08 : 6.123233995736766e-17), r);
  r = fnma(n, x.constant(F::single ? -1.7151245100058819e-15 : -1.4973849048591698e-33), r);
  const V z = r * r;
  const V sine = fma(r * z, polynomial(z, {-0.00019577721430071843, 0.008332700249708162, -0.16666664410207002},
                      {1.591246149983924e-10, -2.5051051586846905e-08, 2.7557315709635293e-06, -0.00019841269835985584,
                       0.008333333333330428, -0.16666666666666663}), r);
  const V cosine = polynomial(z, {2.4537750766987233e-05, -0.001388825491553856, 0.041666664406913106, -0.5, 1},
                      {-1.1379086634715239e-11, 2.087609605899512e-09, -2.755731702592346e-07, 2.4801587298282115e-05,
                       -0.001388888888888707, 0.041666666666666664, -0.5, 1});
  const V turns = op == Op::cos ? add_bits(shifted, x.pattern(1)) : shifted;
  const V is_odd = subtract_bits(x.pattern(0), turns & x.pattern(1));
  V value = select(is_odd, cosine, sine);
  if constexpr (op == Op::tan) value = (value / select(is_odd, sine, cosine)) ^ sign_bit(is_odd);
  else value = value ^ sign_bit(shift_left(turns, F::bits - 2));
  return {op == Op::cos ? value : value ^ sign_bit(x), not_less(size, x.constant(F::single ? 1e5 : 1e9))};
}

/// The angle of the point (x, y), from that of a point within a sixteenth of a turn of an axis or a
/// diagonal.
template <class V>
NDFUSE_QUICK Quick<V> angle(V y, V x) {
  const V across = magnitude(x);
  const V up = magnitude(y);
  const V low = min(across, up);
  const V high = max(across, up);
  const V sum = across + up;
  const V is_near_diagonal = less(high * x.constant(std::numbers::sqrt2 - 1), low);
  const V t = select(is_near_diagonal, low - high, low) / select(is_near_diagonal, sum, high);
  const V z = t * t;
  const V series = polynomial(z, {-0.06447743138736055, 0.10742467481453499, -0.14263838534754475, 0.199995371015195, -0.33333331746438905},
      {-0.01914726376314415, 0.039207445320461665, -0.05084610777578936, 0.05857988430656521, -0.06664492955081233, 0.07692181876696617,
       -0.09090904521500148, 0.1111111101386139, -0.1428571428464918, 0.19999999999995438, -0.3333333333333333});
  V value = fma(t * z, series, t) + (is_near_diagonal & x.constant(std::numbers::pi / 4));
  value = select(less(across, up), x.constant(std::numbers::pi / 2) - value, value);
  value = select(less(x, x.constant(0)), x.constant(std::numbers::pi) - value, value);
  return {value | sign_bit(y), outside(sum, 0x1p-100, Format<V>::Limits::max())};
}

/// The ops that have a quick form.
inline constexpr std::array quick_ops = {
    Op::exp, Op::expm1, Op::sinh, Op::cosh, Op::tanh, Op::expit, Op::log, Op::log2, Op::log10, Op::log1p,
    Op::asinh, Op::acosh, Op::atanh, Op::pow, Op::sin, Op::cos, Op::tan, Op::atan, Op::atan2, Op::exp2, Op::cbrt};

/// `op(x)`, or for an op of two operands, `op(x, y)`.
template <Op op, class V>
NDFUSE_QUICK Quick<V> quick_form(V x, [[maybe_unused]] V y) {
  using Limits = Format<V>::Limits;
  using std::numbers::ln2_v, std::numbers::log10e_v, std::numbers::log2e_v;
  const V one = x.constant(1);
  const V half = x.constant(0.5);
  const V size = magnitude(x);
  if constexpr (op == Op::pow) {
    return power(x, y);
  } else if constexpr (op == Op::exp2) {
    return power_of_two(x);
  } else if constexpr (op == Op::cbrt) {
    return cube_root(x);
  } else if constexpr (op == Op::sin || op == Op::cos || op == Op::tan) {
    return trigonometric<op>(x);
  } else if constexpr (op == Op::atan || op == Op::atan2) {
    return angle(x, op == Op::atan ? one : y);
  } else if constexpr (op == Op::log || op == Op::log2 || op == Op::log10) {
    const V rare = outside(x, Limits::min(), Limits::max());
    if constexpr (op == Op::log2) return {log_to_base(x, 1, log2e_v<long double>), rare};
    if constexpr (op == Op::log10) return {log_to_base(x, ln2_v<long double> * log10e_v<long double>, log10e_v<long double>), rare};
    const Split<V> parts = split(x);
    return {natural_log(parts, log_remainder(parts.excess)), rare};
  } else if constexpr (op == Op::log1p) {
    return {log_of_one_plus(x) | sign_bit(x), outside(x, -1, Limits::max())};
  } else if constexpr (op == Op::asinh) {
    const V square = x * x;
    return {log_of_one_plus(size + (square / (one + sqrt(fma(x, x, one))))) | sign_bit(x), not_less(size, x.constant(1e15))};
  } else if constexpr (op == Op::acosh) {
    const V above = x - one;
    return {log_of_one_plus(above + sqrt(fma(above, above, above + above))) | less(x, one), not_less(x, x.constant(1e15))};
  } else if constexpr (op == Op::atanh) {
    return {(half * log_of_one_plus((size + size) / (one - size))) | sign_bit(x), not_less(size, one)};
  } else if constexpr (op == Op::tanh) {
    // `min` gives its second operand if either is NaN, so NaN needs no other way.
    const auto [n, coarse, excess, scale] = halvings(min(x.constant(60), size + size));
    const V r = fma(n, excess, coarse);
    const V curve = exp_curve(r);
    const V e = Exponential<V>{scale, fma(r * r, curve, r)}.expm1();
    return {(e / (e + x.constant(2))) | sign_bit(x), x.pattern(0)};
  } else if constexpr (op == Op::exp) {
    return plain_exp(x);
  } else if constexpr (op == Op::expit) {
    const auto [decay, rare] = plain_exp(x ^ x.constant(-0.0));
    return {one / (one + decay), rare};
  } else {
    const V rare = not_less(size, x.constant(Format<V>::exp_limit));
    if constexpr (op == Op::expm1) return {exponential(x).expm1() | sign_bit(x), rare};
    const V e = op == Op::sinh ? exponential(size).expm1() : exponential(size).exp();
    return {op == Op::sinh ? (half * (e + (e / (e + one)))) | sign_bit(x) : fma(half, e, half / e), rare};
  }
}
