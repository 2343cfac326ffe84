// `Scalar`: a plain C++ number that is passed to an array function.

#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

#include "ndfuse/dtype.hpp"
#include "ndfuse/export.hpp"

namespace ndfuse {

/// A plain number of any C++ type. As an operand it is weak, as Python's numbers are in NumPy 2: it
/// takes the array's dtype unless it is of a higher kind, so `x * 0.5` keeps a float32 `x` in
/// float32.
class Scalar {
 public:
  /// The kinds of number, from lowest to highest.
  enum class Kind : std::uint8_t { boolean, integer, real, complex };

  /// Holds a bool or an integer, exactly.
  template <std::integral T>
    requires Element<T>
  constexpr Scalar(T value) noexcept
      : kind_(std::same_as<T, bool> ? Kind::boolean : Kind::integer),
        exact_(true),
        bits_(static_cast<std::uint64_t>(value)),
        value_(static_cast<double>(value)) {}
  /// Holds a real number, as a `double`.
  template <std::floating_point T>
  constexpr Scalar(T value) noexcept
      : single_(std::same_as<T, float>), value_(static_cast<double>(value)) {}
  /// Holds the value of a `Float16` as a real number.
  constexpr Scalar(Float16 value) noexcept : Scalar(static_cast<float>(value)) {}
  /// Holds the value of a `BFloat16` as a real number.
  constexpr Scalar(BFloat16 value) noexcept : Scalar(static_cast<float>(value)) {}
  /// Holds a complex number, as two `double` values.
  template <std::floating_point T>
  constexpr Scalar(std::complex<T> value) noexcept
      : kind_(Kind::complex), single_(std::same_as<T, float>), value_(value) {}

  /// Returns a scalar for an integer too large for 64 bits, given by its `nearest` double. It fits
  /// no integer dtype.
  static constexpr Scalar wide_integer(double nearest) noexcept {
    Scalar scalar(nearest);
    scalar.kind_ = Kind::integer;
    return scalar;
  }

  /// Returns whether this is a bool, an integer, a real or a complex number.
  constexpr Kind kind() const noexcept { return kind_; }
  /// Returns whether this is a bool or an integer that `bits()` holds exactly.
  constexpr bool is_exact_integer() const noexcept { return exact_; }
  /// Returns whether it was given in single precision, as `1.F` is. If all the operands of a call
  /// are such, its result is in single precision too.
  constexpr bool is_single() const noexcept { return single_; }
  /// Returns an exact integer modulo 2^64; `real()` tells its sign. Other scalars give 0.
  constexpr std::uint64_t bits() const noexcept { return bits_; }
  /// Returns the real part. An integer beyond 2^53 may be rounded.
  constexpr double real() const noexcept { return value_.real(); }
  /// Returns the imaginary part, which is 0 unless the scalar is complex.
  constexpr double imag() const noexcept { return value_.imag(); }

 private:
  Kind kind_ = Kind::real;
  bool exact_ = false;
  bool single_ = false;
  std::uint64_t bits_ = 0;
  std::complex<double> value_;
};

/// Returns the number as text, such as "True", "3", "0.5" or "(1+2j)".
NDFUSE_API std::string to_string(const Scalar& scalar);
/// Returns the dtype to which an array of `dtype` and `scalar` are promoted. It is `dtype` unless
/// the scalar is of a higher kind: int8 with 1 gives int8, and int8 with 0.5 gives float64.
NDFUSE_API DType result_type(DType dtype, const Scalar& scalar) noexcept;

}  // namespace ndfuse
