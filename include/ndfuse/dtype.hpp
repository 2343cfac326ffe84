// The element types of arrays, their C++ counterparts, and type promotion.

#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "ndfuse/export.hpp"
#include "ndfuse/half.hpp"

namespace ndfuse {

/// The type of an array's elements. The enumerators' values never change between releases.
enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

/// The dtype of `bool`, stored in one byte.
inline constexpr DType bool_ = DType::bool_;
/// The dtype of `std::int8_t`.
inline constexpr DType int8 = DType::int8;
/// The dtype of `std::int16_t`.
inline constexpr DType int16 = DType::int16;
/// The dtype of `std::int32_t`.
inline constexpr DType int32 = DType::int32;
/// The dtype of `std::int64_t`, and the default for integers.
inline constexpr DType int64 = DType::int64;
/// The dtype of `std::uint8_t`.
inline constexpr DType uint8 = DType::uint8;
/// The dtype of `std::uint16_t`.
inline constexpr DType uint16 = DType::uint16;
/// The dtype of `std::uint32_t`.
inline constexpr DType uint32 = DType::uint32;
/// The dtype of `std::uint64_t`.
inline constexpr DType uint64 = DType::uint64;
/// The dtype of `Float16`: IEEE half precision. Ops compute in float32 and round each result.
inline constexpr DType float16 = DType::float16;
/// The dtype of `BFloat16`: float32's range with 8 bits of precision. Ops compute in float32 and
/// round each result.
inline constexpr DType bfloat16 = DType::bfloat16;
/// The dtype of `float`.
inline constexpr DType float32 = DType::float32;
/// The dtype of `double`, and the default for real numbers.
inline constexpr DType float64 = DType::float64;
/// The dtype of `std::complex<float>`.
inline constexpr DType complex64 = DType::complex64;
/// The dtype of `std::complex<double>`, and the default for complex numbers.
inline constexpr DType complex128 = DType::complex128;

namespace detail {
inline constexpr std::uint8_t item_sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
}

/// Returns the size of one element, in bytes.
constexpr std::int64_t itemsize(DType dtype) noexcept {
  return detail::item_sizes[static_cast<int>(dtype)];
}

/// Returns NumPy's name for the dtype, such as "float32" or "bool".
NDFUSE_API std::string to_string(DType dtype);
/// Returns the dtype with this name, such as "float32". An unknown name throws `DTypeError`.
NDFUSE_API DType parse_dtype(std::string_view name);
/// Returns the dtype to which arrays of `a` and `b` are promoted, by NumPy 2's rules. For example,
/// int32 with float32 gives float64, and bfloat16 with float16 gives float32.
NDFUSE_API DType result_type(DType a, DType b) noexcept;

/// A C++ type that an array can hold.
template <class T>
concept Element =
    (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, Float16> || std::same_as<T, BFloat16> || std::same_as<T, std::complex<float>> ||
    std::same_as<T, std::complex<double>>;

/// The dtype whose elements are `T`: `dtype_of<float>` is `float32`.
template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::same_as<T, bool>) {
    return bool_;
  } else if constexpr (std::integral<T>) {
    const int first = static_cast<int>(std::is_signed_v<T> ? int8 : uint8);
    return static_cast<DType>(first + std::countr_zero(sizeof(T)));
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else if constexpr (sizeof(T) == 2) {
    return std::same_as<T, Float16> ? float16 : bfloat16;
  } else {
    return sizeof(T) == 8 ? complex64 : complex128;
  }
}();

}  // namespace ndfuse
