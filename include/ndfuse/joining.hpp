// Functions that build a new array by joining, repeating, rolling, padding or masking others.

#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Options of `concat`.
struct ConcatOptions {
  /// The axis to join along. With `none`, the arrays are flattened first.
  std::optional<std::int64_t> axis = 0;
};

/// Returns a new array that joins `arrays` along an existing axis, in their promoted dtype. Throws
/// `ShapeError` if their other axes differ, and `ArgumentError` if the list is empty.
NDFUSE_API Array concat(const std::vector<Array>& arrays, const ConcatOptions& options = {});
/// Returns a new array that joins `arrays` along a new axis, in their promoted dtype. Throws
/// `ShapeError` if their shapes differ, and `ArgumentError` if the list is empty.
NDFUSE_API Array stack(const std::vector<Array>& arrays, const FirstAxis& options = {});

/// Returns a new array with each element repeated along an axis: 1 2 twice is 1 1 2 2. `repeats` is
/// one count, or a vector with a count for each element. Throws `ArgumentError` for a negative
/// count, and `ShapeError` for a vector of the wrong length.
NDFUSE_API Array repeat(const Array& x, const Operand& repeats, const OptionalAxis& options = {});
/// Returns a new array with the whole of `x` repeated along each axis: 1 2 twice is 1 2 1 2. The
/// counts line up with the last axes, and extra counts add leading axes. A negative count throws
/// `ArgumentError`.
NDFUSE_API Array tile(const Array& x, const Dims& repetitions);

/// Options of `roll`.
struct RollOptions {
  /// The axes to roll along. The default rolls the flattened array, and then restores its shape.
  Axes axis = {};
};

/// Returns a copy with the elements shifted, wrapping around at the end: 1 2 3 by 1 is 3 1 2.
/// `shift` has one value, or one for each axis in the options; any other count throws `ShapeError`.
NDFUSE_API Array roll(const Array& x, const Dims& shift, const RollOptions& options = {});

/// How `pad` fills new elements, as in NumPy. Each example adds two before 1 2 3.
enum class PadMode : std::uint8_t {
  /// With a constant c: c c 1 2 3.
  constant,
  /// With the element at the edge: 1 1 1 2 3.
  edge,
  /// With a mirror image that does not repeat the edge: 3 2 1 2 3.
  reflect,
  /// With a mirror image that repeats the edge: 2 1 1 2 3.
  symmetric,
  /// With the elements from the other end: 2 3 1 2 3.
  wrap
};

/// Options of `pad`.
struct PadOptions {
  /// How the new elements are filled.
  PadMode mode = PadMode::constant;
  /// The value of the new elements, for `PadMode::constant`.
  Scalar constant_values = 0;
};

/// Returns a copy of `x` with elements added at its edges. `pad_width` gives how many to add before
/// and after, as one pair for all axes or one for each. Throws `ShapeError` for any other number of
/// pairs, and `ArgumentError` for a negative width.
NDFUSE_API Array pad(const Array& x,
                     const std::vector<std::pair<std::int64_t, std::int64_t>>& pad_width,
                     const PadOptions& options = {});

/// Options of `tril` and `triu`.
struct TriangleOptions {
  /// The diagonal at the edge of the triangle, which is kept: 0 is the main one, and a positive `k`
  /// is above it.
  std::int64_t k = 0;
};

/// Returns a copy of each matrix with zeros above diagonal `k`. Throws `ShapeError` below rank 2.
NDFUSE_API Array tril(const Array& x, const TriangleOptions& options = {});
/// Returns a copy of each matrix with zeros below diagonal `k`. Throws `ShapeError` below rank 2.
NDFUSE_API Array triu(const Array& x, const TriangleOptions& options = {});

/// The order of the axes of `meshgrid`'s results.
enum class GridIndexing : std::uint8_t {
  /// Cartesian: the first two axes are swapped, so lengths m and n give shape (n, m).
  xy,
  /// Matrix: the axes follow the inputs, so lengths m and n give shape (m, n).
  ij
};

/// Options of `meshgrid`.
struct MeshgridOptions {
  /// The order of the grid's axes.
  GridIndexing indexing = GridIndexing::xy;
};

/// Returns the coordinate arrays of the grid that the vectors span, one for each vector. Each is a
/// new array with the shape of the whole grid.
NDFUSE_API std::vector<Array> meshgrid(const std::vector<Array>& arrays,
                                       const MeshgridOptions& options = {});

}  // namespace ndfuse
