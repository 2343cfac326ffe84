#pragma once

#include <cstdint>
#include <string_view>

#include "ndfuse/dtype.hpp"

namespace ndfuse {

/// Whether `to` is what the two promote to.
inline bool can_cast(DType from, DType to) noexcept { return result_type(from, to) == to; }

/// `kind` is "bool", "signed integer", "unsigned integer", "integral", "real floating", "complex
/// floating" or "numeric".
NDFUSE_API bool isdtype(DType dtype, std::string_view kind);

struct FloatInfo {
  int bits;
  double eps;
  double max;
  double min;
  double smallest_normal;
  DType dtype;
};

/// For a complex dtype, that of its parts.
NDFUSE_API FloatInfo finfo(DType dtype);

struct IntegerInfo {
  int bits;
  std::uint64_t max;
  std::int64_t min;
  DType dtype;
};

NDFUSE_API IntegerInfo iinfo(DType dtype);

}  // namespace ndfuse
