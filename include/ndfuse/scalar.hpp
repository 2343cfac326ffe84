#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

#include "ndfuse/dtype.hpp"
#include "ndfuse/export.hpp"

namespace ndfuse {

/// A plain number. It is weak: beside an array it takes the array's dtype if that is of its kind
/// or above, so `x * 0.5` keeps a float32 `x` in float32.
class Scalar {
 public:
  enum class Kind : std::uint8_t { boolean, integer, real, complex };

  template <std::integral T>
    requires Element<T>
  constexpr Scalar(T value) noexcept
      : kind_(std::same_as<T, bool> ? Kind::boolean : Kind::integer),
        exact_(true),
        bits_(static_cast<std::uint64_t>(value)),
        value_(static_cast<double>(value)) {}
  template <std::floating_point T>
  constexpr Scalar(T value) noexcept : value_(static_cast<double>(value)) {}
  constexpr Scalar(Float16 value) noexcept : Scalar(static_cast<float>(value)) {}
  constexpr Scalar(BFloat16 value) noexcept : Scalar(static_cast<float>(value)) {}
  template <std::floating_point T>
  constexpr Scalar(std::complex<T> value) noexcept : kind_(Kind::complex), value_(value) {}

  /// An integer beyond 64 bits, known by the nearest `double`. It fits no integer dtype.
  static constexpr Scalar wide_integer(double nearest) noexcept {
    Scalar scalar(nearest);
    scalar.kind_ = Kind::integer;
    return scalar;
  }

  constexpr Kind kind() const noexcept { return kind_; }
  /// Whether this is a bool or an integer that `bits()` holds exactly.
  constexpr bool is_exact_integer() const noexcept { return exact_; }
  /// An exact integer modulo 2^64. Its sign is that of `real()`.
  constexpr std::uint64_t bits() const noexcept { return bits_; }
  constexpr double real() const noexcept { return value_.real(); }
  constexpr double imag() const noexcept { return value_.imag(); }

 private:
  Kind kind_ = Kind::real;
  bool exact_ = false;
  std::uint64_t bits_ = 0;
  std::complex<double> value_;
};

NDFUSE_API std::string to_string(const Scalar& scalar);
/// The dtype of an op between an array of `dtype` and `scalar`.
NDFUSE_API DType result_type(DType dtype, const Scalar& scalar) noexcept;

}  // namespace ndfuse
