// NumPy's mathematical functions that are made of several elementwise ops. Each fuses like one op,
// and broadcasts and promotes its operands as those of elementwise.hpp do.

#pragma once

#include <optional>
#include <utility>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Returns the absolute values as floats. Complex input throws `DTypeError`.
NDFUSE_API Array fabs(const Array& x);
/// Returns the nearest whole numbers as floats, with ties to even.
NDFUSE_API Array rint(const Array& x);
/// Rounds each element to so many `decimals`, with ties to even, and keeps the dtype. -2 rounds to
/// hundreds. As in NumPy, it scales by a power of ten, so a value near a tie may go either way.
NDFUSE_API Array around(const Array& x, int decimals = 0);
/// Converts angles from degrees to radians. Complex input throws `DTypeError`.
NDFUSE_API Array deg2rad(const Array& x);
/// Converts angles from radians to degrees. Complex input throws `DTypeError`.
NDFUSE_API Array rad2deg(const Array& x);
/// Returns the angle of each complex number in radians, from -pi to pi.
NDFUSE_API Array angle(const Array& z);
/// Returns `sin(pi * x) / (pi * x)`, which is 1 at 0. Integers and bools give float64.
NDFUSE_API Array sinc(const Array& x);
/// Returns `x1` to the power `x2`, computed in float64 or complex128 whatever their dtypes.
NDFUSE_API Array float_power(const Operand& x1, const Operand& x2);
/// Returns `log2(exp2(x1) + exp2(x2))` without overflow on the way. Complex input throws
/// `DTypeError`.
NDFUSE_API Array logaddexp2(const Operand& x1, const Operand& x2);
/// Returns the step from each element to the next float away from 0. Complex input throws
/// `DTypeError`.
NDFUSE_API Array spacing(const Array& x);

/// Returns `x1` times 2 to the power of the integers `x2`, in the float dtype of `x1`. Throws
/// `DTypeError` if `x1` is complex or `x2` is not of integers.
NDFUSE_API Array ldexp(const Array& x1, const Array& x2);
/// Splits each element into a mantissa of magnitude from 0.5 up to 1, and an int32 exponent of 2.
/// Zeros, infinities and NaN get the exponent 0. Complex input throws `DTypeError`.
NDFUSE_API std::pair<Array, Array> frexp(const Array& x);
/// Splits each element into its fraction and its whole part, both as floats with the sign of the
/// element. Complex input throws `DTypeError`.
NDFUSE_API std::pair<Array, Array> modf(const Array& x);

/// Options of `nan_to_num`.
struct NanToNumOptions {
  /// What takes the place of NaN.
  double nan = 0;
  /// What takes the place of infinity. The default is the greatest number of the dtype.
  std::optional<double> posinf = std::nullopt;
  /// What takes the place of minus infinity. The default is the lowest number of the dtype.
  std::optional<double> neginf = std::nullopt;
};

/// Returns a copy of `x` with NaN and the infinities replaced. Complex input throws `DTypeError`.
NDFUSE_API Array nan_to_num(const Array& x, const NanToNumOptions& options = {});

/// Returns the polynomial with the coefficients `p`, highest power first, at each element of `x`,
/// by Horner's rule. Throws `ShapeError` unless `p` has one axis.
NDFUSE_API Array polyval(const Array& p, const Array& x);

}  // namespace ndfuse
