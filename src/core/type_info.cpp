// The Array API's queries about dtypes: `isdtype`, `finfo` and `iinfo`.
#include "ndfuse/type_info.hpp"

#include <cmath>

#include "core/dtype.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {

bool isdtype(DType dtype, std::string_view kind) {
  if (kind == "bool") return dtype == bool_;
  if (kind == "signed integer") return is_signed(dtype);
  if (kind == "unsigned integer") return is_unsigned(dtype);
  if (kind == "integral") return is_integer(dtype);
  if (kind == "real floating") return is_real_float(dtype);
  if (kind == "complex floating") return is_complex(dtype);
  if (kind != "numeric") fail<ArgumentError>("isdtype: no kind of dtype is named ", quote(kind));
  return dtype != bool_;
}

FloatInfo finfo(DType dtype) {
  if (!is_inexact(dtype)) fail<DTypeError>("finfo: ", dtype, " is not a floating dtype");
  dtype = real_part(dtype);
  const int bits = static_cast<int>(8 * itemsize(dtype));
  int exponent_bits = dtype == float64 ? 11 : 8;
  if (dtype == float16) exponent_bits = 5;
  const int highest = (1 << (exponent_bits - 1)) - 1;
  const double eps = std::ldexp(1.0, exponent_bits + 1 - bits);
  const double largest = std::ldexp(2 - eps, highest);
  return {bits, eps, largest, -largest, std::ldexp(1.0, 1 - highest), dtype};
}

IntegerInfo iinfo(DType dtype) {
  if (!is_integer(dtype)) fail<DTypeError>("iinfo: ", dtype, " is not an integer dtype");
  const int bits = static_cast<int>(8 * itemsize(dtype));
  const std::uint64_t largest = ~std::uint64_t{0} >> (64 - bits + (is_signed(dtype) ? 1 : 0));
  return {bits, largest, is_signed(dtype) ? static_cast<std::int64_t>(~largest) : 0, dtype};
}

}  // namespace ndfuse
