#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

struct ConcatOptions {
  /// With `none`, the arrays are flattened first.
  std::optional<std::int64_t> axis = 0;
};

/// Joins arrays along an axis that they have.
NDFUSE_API Array concat(const std::vector<Array>& arrays, const ConcatOptions& options = {});
/// Joins arrays of one shape along a new axis.
NDFUSE_API Array stack(const std::vector<Array>& arrays, const FirstAxis& options = {});

/// Each element `repeats` times, which is one count or one for each.
NDFUSE_API Array repeat(const Array& x, const Operand& repeats, const OptionalAxis& options = {});
/// The whole array, so many times along each axis.
NDFUSE_API Array tile(const Array& x, const Dims& repetitions);

struct RollOptions {
  /// The default rolls the flattened array.
  Axes axis = {};
};

/// The elements moved on by `shift`, with those that leave one end coming in at the other.
NDFUSE_API Array roll(const Array& x, const Dims& shift, const RollOptions& options = {});

/// As NumPy's, which pad 1 2 3 by two to c c 1 2 3, 1 1 1 2 3, 3 2 1 2 3, 2 1 1 2 3 and 2 3 1 2 3.
enum class PadMode : std::uint8_t { constant, edge, reflect, symmetric, wrap };

struct PadOptions {
  PadMode mode = PadMode::constant;
  Scalar constant_values = 0;
};

/// `pad_width` has the elements to add before and after, for each axis or for all.
NDFUSE_API Array pad(const Array& x,
                     const std::vector<std::pair<std::int64_t, std::int64_t>>& pad_width,
                     const PadOptions& options = {});

struct TriangleOptions {
  /// The last diagonal that is kept: above the main one if positive.
  std::int64_t k = 0;
};

/// The lower, or upper, triangle of each matrix, with zeros elsewhere.
NDFUSE_API Array tril(const Array& x, const TriangleOptions& options = {});
NDFUSE_API Array triu(const Array& x, const TriangleOptions& options = {});

/// With `xy`, the first two axes are swapped.
enum class GridIndexing : std::uint8_t { xy, ij };

struct MeshgridOptions {
  GridIndexing indexing = GridIndexing::xy;
};

/// Each vector repeated over the grid that they span.
NDFUSE_API std::vector<Array> meshgrid(const std::vector<Array>& arrays,
                                       const MeshgridOptions& options = {});

}  // namespace ndfuse
