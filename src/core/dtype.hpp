// What the engine asks about dtypes: their kinds, their C++ types, and loops over them at compile
// time. The tests of kind rely on the order of the values of `DType`.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "ndfuse/dtype.hpp"
#include "ndfuse/scalar.hpp"

namespace ndfuse {

inline constexpr std::size_t dtype_count = 15;

constexpr std::size_t index_of(DType dtype) noexcept { return static_cast<std::size_t>(dtype); }

constexpr bool is_signed(DType dtype) noexcept { return dtype >= int8 && dtype <= int64; }
constexpr bool is_unsigned(DType dtype) noexcept { return dtype >= uint8 && dtype <= uint64; }
constexpr bool is_integer(DType dtype) noexcept { return dtype >= int8 && dtype <= uint64; }
constexpr bool is_half(DType dtype) noexcept { return dtype == float16 || dtype == bfloat16; }
constexpr bool is_real_float(DType dtype) noexcept { return dtype >= float16 && dtype <= float64; }
constexpr bool is_complex(DType dtype) noexcept { return dtype >= complex64; }
/// Whether `dtype` is a float, real or complex.
constexpr bool is_inexact(DType dtype) noexcept { return dtype >= float16; }

constexpr Scalar::Kind kind_of(DType dtype) noexcept {
  if (is_complex(dtype)) return Scalar::Kind::complex;
  if (is_real_float(dtype)) return Scalar::Kind::real;
  return dtype == bool_ ? Scalar::Kind::boolean : Scalar::Kind::integer;
}

/// The dtype of a complex dtype's parts; any other dtype itself.
constexpr DType real_part(DType dtype) noexcept {
  if (!is_complex(dtype)) return dtype;
  return dtype == complex64 ? float32 : float64;
}

/// The default dtype of a sum or product, as in NumPy: bools and integers widen to 64 bits.
constexpr DType widened_for_sum(DType dtype) noexcept {
  if (is_inexact(dtype)) return dtype;
  return is_unsigned(dtype) ? uint64 : int64;
}

constexpr DType default_dtype(Scalar::Kind kind) noexcept {
  constexpr DType defaults[] = {bool_, int64, float64, complex128};
  return defaults[static_cast<int>(kind)];
}

/// The dtype of plain numbers that are all `is_single`, and of which the highest is of `kind`.
constexpr DType single_dtype(Scalar::Kind kind) noexcept {
  return kind == Scalar::Kind::complex ? complex64 : float32;
}

/// NumPy's "same_kind" rule: bool < unsigned < signed < real < complex, at any width.
bool casts_within_kind(DType from, DType to) noexcept;

/// Whether `value` is within the range of the integer dtype `dtype`.
bool fits(const Scalar& value, DType dtype) noexcept;

/// The type in which kernels see a dtype. Bools are bytes of 0 or 1, which vectorise better.
template <DType dtype>
using Native = std::tuple_element_t<
    index_of(dtype),
    std::tuple<std::uint8_t, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
               std::uint16_t, std::uint32_t, std::uint64_t, Float16, BFloat16, float, double,
               std::complex<float>, std::complex<double>>>;

/// Calls `visit` with `std::integral_constant<Enum, value>` for each of the first `count` values.
template <class Enum, std::size_t count, class Visit>
constexpr void for_each_value(Visit visit) {
  [&]<std::size_t... i>(std::index_sequence<i...>) {
    (visit(std::integral_constant<Enum, static_cast<Enum>(i)>{}), ...);
  }(std::make_index_sequence<count>{});
}

template <class Visit>
constexpr void for_each_dtype(Visit visit) {
  for_each_value<DType, dtype_count>(visit);
}

/// One element of any dtype, padded with zeros.
struct Cell {
  alignas(8) std::byte bytes[16] = {};

  friend bool operator==(const Cell&, const Cell&) = default;
};

}  // namespace ndfuse
