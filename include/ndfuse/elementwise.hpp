// Elementwise functions: arithmetic, maths, comparisons, logic, `where`, `clip` and casts.
//
// Each returns a new array, which may stay pending so that it fuses with later ops. Operands are
// broadcast and promoted as in NumPy 2. Shapes that do not broadcast throw `ShapeError`, a plain
// integer that does not fit an arithmetic op's dtype throws `RangeError`, and arrays on different
// devices throw `DeviceError`. Where integers are converted to floats, bools and 8-bit integers
// give float16, 16-bit integers give float32, and wider ones give float64. `op_table()` gives each
// function's accuracy.

#pragma once

#include <optional>
#include <utility>

#include "ndfuse/array.hpp"

namespace ndfuse {

// Arithmetic

/// Returns `x1 + x2`, elementwise. Integers wrap on overflow, and two bools give their OR.
inline Array add(Operand x1, Operand x2);
/// Returns `x1 - x2`, elementwise. Integers wrap on overflow. Two bools throw `DTypeError`.
inline Array subtract(Operand x1, Operand x2);
/// Returns `x1 * x2`, elementwise. Integers wrap on overflow, and two bools give their AND.
inline Array multiply(Operand x1, Operand x2);
/// Returns `x1 / x2`, elementwise. Integers and bools give float64. Division by zero gives an
/// infinity or NaN, and does not throw.
inline Array divide(Operand x1, Operand x2);
/// Returns `x1 / x2` rounded down, elementwise, as Python's `//` does. An integer divided by 0
/// gives 0, and an infinite operand gives the result of `divide`. Complex input throws
/// `DTypeError`.
inline Array floor_divide(Operand x1, Operand x2);
/// Returns the remainder of `floor_divide(x1, x2)`, which has the sign of `x2`: `remainder(-1, 3)`
/// is 2. If `x2` is 0, integers give 0 and floats give NaN. Complex input throws `DTypeError`.
inline Array remainder(Operand x1, Operand x2);
/// Returns `x1` to the power `x2`, elementwise. For an integer array, an exponent that is a
/// negative plain integer throws `ArgumentError`. Negative exponents in an integer array round the
/// result toward 0.
inline Array pow(Operand x1, Operand x2);
/// Returns `-x`, elementwise. Unsigned integers wrap. Bools throw `DTypeError`; use `logical_not`.
inline Array negative(Array x);
/// Returns `+x`: a new array with the values of `x`. Bools throw `DTypeError`.
inline Array positive(Array x);
/// Returns the absolute value of each element. Complex input gives its modulus, in the matching
/// real dtype. The most negative value of a signed integer dtype stays negative.
inline Array abs(Array x);
/// Returns -1, 0 or 1 by the sign of each element, or `x / abs(x)` for nonzero complex `x`. NaN
/// gives NaN. Bools throw `DTypeError`.
inline Array sign(Array x);
/// Returns `1 / x`, elementwise. Integers stay integers, so all but 1 and -1 give 0.
inline Array reciprocal(Array x);
/// Returns `x * x`, elementwise. Integers wrap on overflow, and bools give int8.
inline Array square(Array x);
/// Returns the square root of each element. A negative real gives NaN. Integers and bools are
/// converted to floats.
inline Array sqrt(Array x);
/// Returns `sqrt(x1 * x1 + x2 * x2)`, elementwise, without overflow in the squares. Integers and
/// bools are converted to floats; complex input throws `DTypeError`.
inline Array hypot(Operand x1, Operand x2);
/// Returns the larger of `x1` and `x2`, elementwise, or NaN where either is NaN. For the largest
/// element of one array, use `max`.
inline Array maximum(Operand x1, Operand x2);
/// Returns the smaller of `x1` and `x2`, elementwise, or NaN where either is NaN. For the smallest
/// element of one array, use `min`.
inline Array minimum(Operand x1, Operand x2);

// Rounding, and the parts of a float

/// Rounds each element up to a whole number, and keeps the dtype. Complex input throws
/// `DTypeError`.
inline Array ceil(Array x);
/// Rounds each element down to a whole number, and keeps the dtype. Complex input throws
/// `DTypeError`.
inline Array floor(Array x);
/// Rounds each element toward zero, and keeps the dtype. Complex input throws `DTypeError`.
inline Array trunc(Array x);
/// Rounds each element to the nearest whole number, with ties to even (2.5 gives 2), and keeps the
/// dtype. The two parts of a complex number are rounded separately.
inline Array round(Array x);
/// Returns the magnitude of `x1` with the sign of `x2`, elementwise. Integers and bools are
/// converted to floats; complex input throws `DTypeError`.
inline Array copysign(Operand x1, Operand x2);
/// Returns the next representable float after `x1` in the direction of `x2`, elementwise. Integers
/// and bools are converted to floats; complex input throws `DTypeError`.
inline Array nextafter(Operand x1, Operand x2);
/// Returns a bool array that is true where the sign bit is set, as it is for -0.0. Complex input
/// throws `DTypeError`.
inline Array signbit(Array x);

/// Returns the remainder of `x1 / x2` with the sign of `x1`, elementwise, as C's `fmod` and `%` do.
/// An integer divided by 0 leaves 0. Complex input throws `DTypeError`.
inline Array fmod(Operand x1, Operand x2);
/// Returns the larger of each pair of elements. Where one is NaN, it returns the other.
inline Array fmax(Operand x1, Operand x2);
/// Returns the smaller of each pair of elements. Where one is NaN, it returns the other.
inline Array fmin(Operand x1, Operand x2);
/// Returns the step function: 0 where `x1` is negative, 1 where it is positive, and `x2` where it
/// is 0. Integers and bools are converted to floats; complex input throws `DTypeError`.
inline Array heaviside(Operand x1, Operand x2);
/// Returns the greatest common divisor of each pair of integers. Other dtypes throw `DTypeError`.
inline Array gcd(Operand x1, Operand x2);
/// Returns the least common multiple of each pair of integers, which wraps on overflow. Other
/// dtypes throw `DTypeError`.
inline Array lcm(Operand x1, Operand x2);
/// Returns the number of 1 bits in the absolute value of each integer, as uint8. Floats throw
/// `DTypeError`.
inline Array bitwise_count(Array x);

// Complex numbers

/// Returns the real part of each element, in the matching real dtype. The result is a copy, where
/// NumPy's is a view.
inline Array real(Array x);
/// Returns the imaginary part of each element, in the matching real dtype. Real input gives zeros.
/// The result is a copy, where NumPy's is a view.
inline Array imag(Array x);
/// Returns the complex conjugate of each element. Real input is copied, and bools give int8.
inline Array conj(Array x);

// Exponentials and logarithms

/// Returns e to the power of each element. Integers and bools are converted to floats.
inline Array exp(Array x);
/// Returns 2 to the power of each element. Integers and bools are converted to floats.
inline Array exp2(Array x);
/// Returns the real cube root of each element. Integers and bools are converted to floats; complex
/// input throws `DTypeError`.
inline Array cbrt(Array x);
/// Returns `exp(x) - 1`, elementwise, and stays accurate for `x` near 0. Integers and bools are
/// converted to floats.
inline Array expm1(Array x);
/// Returns the natural logarithm of each element. 0 gives minus infinity, and a negative real gives
/// NaN. Integers and bools are converted to floats.
inline Array log(Array x);
/// Returns `log(1 + x)`, elementwise, and stays accurate for `x` near 0. A real below -1 gives NaN.
/// Integers and bools are converted to floats.
inline Array log1p(Array x);
/// Returns the base-2 logarithm of each element. 0 gives minus infinity, and a negative real gives
/// NaN. Integers and bools are converted to floats.
inline Array log2(Array x);
/// Returns the base-10 logarithm of each element. 0 gives minus infinity, and a negative real gives
/// NaN. Integers and bools are converted to floats.
inline Array log10(Array x);
/// Returns `log(exp(x1) + exp(x2))`, elementwise, without overflow in the exponentials. Integers
/// and bools are converted to floats; complex input throws `DTypeError`.
inline Array logaddexp(Operand x1, Operand x2);

// Trigonometric and hyperbolic functions

/// Returns the sine of each angle, given in radians. Integers and bools are converted to floats.
inline Array sin(Array x);
/// Returns the cosine of each angle, given in radians. Integers and bools are converted to floats.
inline Array cos(Array x);
/// Returns the tangent of each angle, given in radians. Integers and bools are converted to floats.
inline Array tan(Array x);
/// Returns the inverse sine of each element, in radians. A real outside [-1, 1] gives NaN. Integers
/// and bools are converted to floats.
inline Array asin(Array x);
/// Returns the inverse cosine of each element, in radians. A real outside [-1, 1] gives NaN.
/// Integers and bools are converted to floats.
inline Array acos(Array x);
/// Returns the inverse tangent of each element, in radians. Integers and bools are converted to
/// floats.
inline Array atan(Array x);
/// Returns the angle of each point whose y is `x1` and whose x is `x2`, in radians from -pi to pi.
/// Integers and bools are converted to floats; complex input throws `DTypeError`.
inline Array atan2(Operand x1, Operand x2);
/// Returns the hyperbolic sine of each element. Integers and bools are converted to floats.
inline Array sinh(Array x);
/// Returns the hyperbolic cosine of each element. Integers and bools are converted to floats.
inline Array cosh(Array x);
/// Returns the hyperbolic tangent of each element. Integers and bools are converted to floats.
inline Array tanh(Array x);
/// Returns the inverse hyperbolic sine of each element. Integers and bools are converted to floats.
inline Array asinh(Array x);
/// Returns the inverse hyperbolic cosine of each element. A real below 1 gives NaN. Integers and
/// bools are converted to floats.
inline Array acosh(Array x);
/// Returns the inverse hyperbolic tangent of each element. A real outside [-1, 1] gives NaN.
/// Integers and bools are converted to floats.
inline Array atanh(Array x);

// Comparisons and tests

/// Returns a bool array of `x1 == x2`. NaN equals nothing, not even itself. Integers of different
/// dtypes compare exactly.
inline Array equal(Operand x1, Operand x2);
/// Returns a bool array of `x1 != x2`, which is true where either is NaN. Integers of different
/// dtypes compare exactly.
inline Array not_equal(Operand x1, Operand x2);
/// Returns a bool array of `x1 < x2`. Complex numbers are ordered by real part, then imaginary
/// part. NaN gives false.
inline Array less(Operand x1, Operand x2);
/// Returns a bool array of `x1 <= x2`. Complex numbers are ordered by real part, then imaginary
/// part. NaN gives false.
inline Array less_equal(Operand x1, Operand x2);
/// Returns a bool array of `x1 > x2`. Complex numbers are ordered by real part, then imaginary
/// part. NaN gives false.
inline Array greater(Operand x1, Operand x2);
/// Returns a bool array of `x1 >= x2`. Complex numbers are ordered by real part, then imaginary
/// part. NaN gives false.
inline Array greater_equal(Operand x1, Operand x2);
/// Returns a bool array that is true where `x` is neither infinite nor NaN. A complex number needs
/// both parts to be finite.
inline Array isfinite(Array x);
/// Returns a bool array that is true where `x`, or either part of a complex `x`, is infinite.
inline Array isinf(Array x);
/// Returns a bool array that is true where `x`, or either part of a complex `x`, is NaN.
inline Array isnan(Array x);

// Logic and bits

/// Returns a bool array that is true where both operands are true. Takes any dtype; nonzero counts
/// as true.
inline Array logical_and(Operand x1, Operand x2);
/// Returns a bool array that is true where either operand is true. Takes any dtype; nonzero counts
/// as true.
inline Array logical_or(Operand x1, Operand x2);
/// Returns a bool array that is true where exactly one operand is true. Takes any dtype; nonzero
/// counts as true.
inline Array logical_xor(Operand x1, Operand x2);
/// Returns a bool array that is true where `x` is false or zero. Takes any dtype.
inline Array logical_not(Array x);
/// Returns `x1 & x2`, elementwise. Takes integers and bools; other dtypes throw `DTypeError`.
inline Array bitwise_and(Operand x1, Operand x2);
/// Returns `x1 | x2`, elementwise. Takes integers and bools; other dtypes throw `DTypeError`.
inline Array bitwise_or(Operand x1, Operand x2);
/// Returns `x1 ^ x2`, elementwise. Takes integers and bools; other dtypes throw `DTypeError`.
inline Array bitwise_xor(Operand x1, Operand x2);
/// Returns `~x`, elementwise, which for bools is the logical NOT. Takes integers and bools; other
/// dtypes throw `DTypeError`.
inline Array bitwise_invert(Array x);
/// Returns `x1` shifted left by `x2` bits, elementwise. A count that is negative, or at least the
/// dtype's width, gives 0. Takes integers and bools; other dtypes throw `DTypeError`.
inline Array bitwise_left_shift(Operand x1, Operand x2);
/// Returns `x1` shifted right by `x2` bits, elementwise, keeping its sign. A count that is
/// negative, or at least the dtype's width, gives 0, or -1 for a negative `x1`. Takes integers and
/// bools; other dtypes throw `DTypeError`.
inline Array bitwise_right_shift(Operand x1, Operand x2);

// Special functions, named as in `scipy.special`
namespace special {

/// Returns the error function of each element. Integers and bools are converted to floats; complex
/// input throws `DTypeError`.
inline Array erf(Array x);
/// Returns `1 - erf(x)`, elementwise, and stays accurate for large `x`. Integers and bools are
/// converted to floats; complex input throws `DTypeError`.
inline Array erfc(Array x);
/// Returns the cumulative distribution function of the standard normal at each element. Integers
/// and bools are converted to floats; complex input throws `DTypeError`.
inline Array ndtr(Array x);
/// Returns the standard normal quantile of each probability: the inverse of `ndtr`. 0 and 1 give
/// infinities, and a value outside [0, 1] gives NaN. Integers and bools are converted to floats;
/// complex input throws `DTypeError`.
inline Array ndtri(Array x);
/// Returns `log(abs(gamma(x)))`, elementwise. 0 and the negative integers give infinity. Integers
/// and bools are converted to floats; complex input throws `DTypeError`.
inline Array gammaln(Array x);
/// Returns the logistic sigmoid `1 / (1 + exp(-x))`, elementwise. Integers and bools are converted
/// to floats; complex input throws `DTypeError`.
inline Array expit(Array x);
/// Returns `log(x / (1 - x))`, elementwise: the inverse of `expit`. 0 and 1 give infinities, and a
/// value outside [0, 1] gives NaN. Integers and bools are converted to floats; complex input throws
/// `DTypeError`.
inline Array logit(Array x);

/// Returns the exponent of each element in base 2, as a float: 3 for any magnitude from 8 up to 16,
/// and minus infinity for 0. Complex input throws `DTypeError`.
inline Array logb(Array x);
/// Returns `x1` times 2 to the power `x2`, elementwise, with one rounding. The fraction of `x2` is
/// dropped. Complex input throws `DTypeError`.
inline Array scalb(Operand x1, Operand x2);
/// Returns `x1 * x2`, elementwise, but 0 wherever `x2` is 0, even if `x1` is NaN or infinite there.
inline Array multiply_no_nan(Operand x1, Operand x2);

}  // namespace special

// The stateless ops from which `random::Generator` makes its draws
namespace random {

/// Returns, as uint64, the first 64 bits of the Philox4x32-10 generator for each counter `x1` and
/// key `x2`. The operands are integers, cast to uint64.
inline Array philox(Operand x1, Operand x2);
/// Returns the float32 standard normal draw for each counter `x1` and key `x2`. The same pair
/// always gives the same draw. The operands are integers, cast to uint64.
inline Array normal_float32(Operand x1, Operand x2);
/// Returns the float64 standard normal draw for each counter `x1` and key `x2`. The same pair
/// always gives the same draw. The operands are integers, cast to uint64.
inline Array normal_float64(Operand x1, Operand x2);
/// Turns the 64 random bits `x1` into an unbiased uint64 from 0 up to but not including `x2`. An
/// `x2` of 0 stands for 2^64. The operands are integers, cast to uint64.
inline Array uniform_below(Operand x1, Operand x2);
/// Turns the uniform draw `x1` into the number of successes in `x2` trials of probability `x3`, as
/// float64. Gives NaN unless `x1` and `x3` are in [0, 1] and `x2` is a whole number from 0 to 2^53.
inline Array binomial_from(Operand x1, Operand x2, Operand x3);

}  // namespace random

// The definitions of the functions above: one for each row of op_table.inc.
#define NDFUSE_UNARY(name, ...) \
  inline Array name(Array x) { return detail::consume(Op::name, std::move(x)); }
#define NDFUSE_BINARY(name, ...)                                    \
  inline Array name(Operand x1, Operand x2) {                       \
    return detail::consume(Op::name, std::move(x1), std::move(x2)); \
  }
#define NDFUSE_OF_1(name) NDFUSE_UNARY(name)
#define NDFUSE_OF_2(name) NDFUSE_BINARY(name)
#define NDFUSE_OF_3(name)                                                          \
  inline Array name(Operand x1, Operand x2, Operand x3) {                          \
    return detail::consume(Op::name, std::move(x1), std::move(x2), std::move(x3)); \
  }
#define NDFUSE_IN(space, arity, name, ...) \
  namespace space {                        \
  NDFUSE_OF_##arity(name)                  \
  }
#include "ndfuse/op_table.inc"
#undef NDFUSE_OF_1
#undef NDFUSE_OF_2
#undef NDFUSE_OF_3

/// Returns `x1` where `condition` is true or nonzero, and `x2` elsewhere. All three broadcast
/// together, or the call throws `ShapeError`. The result has the dtype that `x1` and `x2` promote
/// to.
inline Array where(Array condition, Operand x1, Operand x2) {
  return detail::consume(Op::where, std::move(condition), std::move(x1), std::move(x2));
}

/// Returns `x` limited to the range from `min` to `max`, either of which may be `none`. NaN in any
/// operand gives NaN. The result has the dtype of `x`, unless a bound is of a higher kind, such as
/// a float bound for an integer `x`.
NDFUSE_API Array clip(Array x, const std::optional<Operand>& min,
                      const std::optional<Operand>& max);

/// Options of `astype`.
struct AstypeOptions {
  /// If false, an array that already has the dtype and device is returned as it is, not copied.
  bool copy = true;
  /// The device of the result. The default is that of `x`.
  std::optional<Device> device = std::nullopt;
};

/// Returns a copy of `x` cast to `dtype`. Integers wrap into narrower integers. Floats drop their
/// fraction and saturate at an integer dtype's limits, and NaN gives 0. Complex numbers cast only
/// to complex dtypes and bool; any other throws `DTypeError`.
NDFUSE_API Array astype(Array x, DType dtype, const AstypeOptions& options = {});

}  // namespace ndfuse
