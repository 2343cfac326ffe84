// The names of dtypes, NumPy's rules of promotion, and scalars as text.
#include "core/dtype.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

constexpr std::array<std::string_view, dtype_count> names = {
    "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",    "uint32",
    "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};

/// The dtype that `a` and `b` promote to. Neither is complex, and `a` comes before `b` in `DType`.
DType promote_real(DType a, DType b) noexcept {
  if (a == bool_) return b;
  if (is_real_float(a)) return b == bfloat16 ? float32 : b;
  if (is_real_float(b)) {
    if (itemsize(b) > itemsize(a)) return b;
    return itemsize(a) == 2 ? float32 : float64;
  }
  if (is_signed(a) == is_signed(b)) return b;
  if (b == uint64) return float64;
  // `a` is signed and `b` is unsigned. The signed dtype of twice the width holds all of `b`.
  const auto holds_b = static_cast<DType>(index_of(b) - index_of(uint8) + index_of(int16));
  return std::max(a, holds_b);
}

/// The fewest digits that read back as exactly `value`.
std::string shortest(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

}  // namespace

std::string to_string(DType dtype) { return std::string(names.at(index_of(dtype))); }

DType parse_dtype(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) fail<DTypeError>("no dtype is named ", quote(name));
  return static_cast<DType>(found - names.begin());
}

DType result_type(DType a, DType b) noexcept {
  if (a == b) return a;
  const DType low = std::min(real_part(a), real_part(b));
  const DType high = std::max(real_part(a), real_part(b));
  const DType real = low == high ? low : promote_real(low, high);
  if (!is_complex(a) && !is_complex(b)) return real;
  return real == float64 ? complex128 : complex64;
}

DType result_type(DType dtype, const Scalar& scalar) noexcept {
  if (scalar.kind() <= kind_of(dtype)) return dtype;
  return is_real_float(dtype) ? result_type(dtype, complex64) : default_dtype(scalar.kind());
}

bool casts_within_kind(DType from, DType to) noexcept {
  return kind_of(from) <= kind_of(to) && !(is_signed(from) && is_unsigned(to));
}

bool fits(const Scalar& value, DType dtype) noexcept {
  if (!value.is_exact_integer()) return false;
  const int value_bits = static_cast<int>(8 * itemsize(dtype)) - (is_signed(dtype) ? 1 : 0);
  const std::uint64_t largest = ~std::uint64_t{0} >> static_cast<unsigned>(64 - value_bits);
  if (value.real() < 0) return is_signed(dtype) && ~value.bits() <= largest;
  return value.bits() <= largest;
}

std::string to_string(const Scalar& scalar) {
  if (scalar.kind() == Scalar::Kind::boolean) return scalar.bits() != 0 ? "True" : "False";
  if (scalar.is_exact_integer()) {
    return scalar.real() < 0 ? text(static_cast<std::int64_t>(scalar.bits())) : text(scalar.bits());
  }
  if (scalar.kind() != Scalar::Kind::complex) return shortest(scalar.real());
  return text('(', shortest(scalar.real()), std::signbit(scalar.imag()) ? "" : "+",
              shortest(scalar.imag()), "j)");
}

}  // namespace ndfuse
