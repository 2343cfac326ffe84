// NumPy's codes for dtypes, such as "<f8", which .npy and .b2nd files use.
#pragma once

#include "functions/io/elements.hpp"

namespace ndfuse::io {

/// The code of `dtype`, such as "<f4". bfloat16 has none.
std::string type_code(DType dtype);

struct TypeCode {
  /// NumPy's letter for the kind, such as 'f', or '\0' if the code is unknown.
  char kind = '\0';
  std::int64_t itemsize = 0;
  std::endian byte_order = std::endian::little;

  /// Parses any spelling that `numpy.dtype` takes for one element, such as "<f8", "d" or "float64".
  static TypeCode parse(std::string_view code);

  std::optional<DType> dtype() const;
};

/// A message that says what elements of this code are, and that they cannot be loaded.
std::string refusal_of(std::string_view code);
/// The dtype and byte order of `code`, with no shape yet. Throws `Unsupported` if no dtype fits.
Elements parse_type_code(const Input& input, std::string_view code);

}  // namespace ndfuse::io
