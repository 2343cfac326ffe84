// Questions about dtypes: safe casts, kinds, and the limits of floats and integers.

#pragma once

#include <cstdint>
#include <string_view>

#include "ndfuse/dtype.hpp"

namespace ndfuse {

/// Returns whether `from` casts safely to `to`, which means that the two promote to `to`.
inline bool can_cast(DType from, DType to) noexcept { return result_type(from, to) == to; }

/// Returns whether `dtype` is of `kind`: "bool", "signed integer", "unsigned integer", "integral",
/// "real floating", "complex floating" or "numeric". Any other kind throws `ArgumentError`.
NDFUSE_API bool isdtype(DType dtype, std::string_view kind);

/// The limits of a floating-point dtype, as `finfo` returns them.
struct FloatInfo {
  /// The size of one real number, in bits.
  int bits;
  /// The gap between 1 and the next larger number.
  double eps;
  /// The largest finite number.
  double max;
  /// The most negative finite number, which is `-max`.
  double min;
  /// The smallest positive number with full precision.
  double smallest_normal;
  /// The real dtype that is described.
  DType dtype;
};

/// Returns the limits of a float dtype, or of each part of a complex one. Any other dtype throws
/// `DTypeError`.
NDFUSE_API FloatInfo finfo(DType dtype);

/// The limits of an integer dtype, as `iinfo` returns them.
struct IntegerInfo {
  /// The size of one integer, in bits.
  int bits;
  /// The largest value.
  std::uint64_t max;
  /// The smallest value, which is 0 for an unsigned dtype.
  std::int64_t min;
  /// The dtype that is described.
  DType dtype;
};

/// Returns the limits of an integer dtype. Any other dtype, bool included, throws `DTypeError`.
NDFUSE_API IntegerInfo iinfo(DType dtype);

}  // namespace ndfuse
