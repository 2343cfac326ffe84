#pragma once

#include <cstdint>
#include <optional>

#include "ndfuse/array.hpp"

namespace ndfuse {

struct CumulativeOptions {
  /// Needed unless the array is a vector.
  std::optional<std::int64_t> axis = std::nullopt;
  /// As for `sum`.
  std::optional<DType> dtype = std::nullopt;
  /// Starts the result with 0 or 1.
  bool include_initial = false;
};

NDFUSE_API Array cumulative_sum(const Array& x, const CumulativeOptions& options = {});
NDFUSE_API Array cumulative_prod(const Array& x, const CumulativeOptions& options = {});

struct DiffOptions {
  std::int64_t axis = -1;
  std::int64_t n = 1;
  std::optional<Array> prepend = std::nullopt;
  std::optional<Array> append = std::nullopt;
};

/// Each element less the one before it, `n` times over.
NDFUSE_API Array diff(const Array& x, const DiffOptions& options = {});

struct InterpOptions {
  /// The values outside `xp`; by default, those at its ends.
  std::optional<Scalar> left = std::nullopt;
  std::optional<Scalar> right = std::nullopt;
};

/// At `x`, the line through the points whose ascending positions are `xp` and values `fp`.
NDFUSE_API Array interp(const Array& x, const Array& xp, const Array& fp,
                        const InterpOptions& options = {});

}  // namespace ndfuse
