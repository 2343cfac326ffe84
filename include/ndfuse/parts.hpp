// Functions that divide an array into views: by position, into sections, or into sliding windows.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Returns a view for each position along an axis, without that axis: by default, the rows of a
/// matrix. More than 2^22 parts throw `ShapeError`; use `subarrays` for those.
NDFUSE_API Views unstack(Array x, const FirstAxis& options = {});

/// Returns views of `sections` equal parts along an axis. Throws `ShapeError` if the length does
/// not divide evenly, or for more than 2^22 parts.
NDFUSE_API Views split(Array x, std::int64_t sections, const FirstAxis& options = {});
/// Returns views of the parts between the positions `indices` along an axis. There is one more part
/// than there are positions.
NDFUSE_API Views split(Array x, const Dims& indices, const FirstAxis& options = {});
/// Returns views of the parts between the listed positions: `split(x, {2, 5})` gives `x[:2]`,
/// `x[2:5]` and `x[5:]`. A braced `{2}` is a position, while a plain 2 is a number of sections.
inline Views split(Array x, std::initializer_list<std::int64_t> indices,
                   const FirstAxis& options = {}) {
  return split(std::move(x), Dims(indices), options);
}

/// Options of `sliding_window_view`.
struct WindowOptions {
  /// The axes that the window slides along, one for each of its lengths. The default is all axes.
  Axes axis = {};
};

/// Returns a read-only view of every window of `window_shape`. The window's own axes come last, so
/// windows of 3 over shape (5,) give shape (3, 3). Throws `ShapeError` if the window does not fit.
NDFUSE_API View sliding_window_view(const Array& x, const Shape& window_shape,
                                    const WindowOptions& options = {});

/// A sequence of views, each of which spans the chosen axes of an array, in the C order of the
/// other axes. For a matrix, axis 1 gives the rows. ND4J calls them tensors along dimension.
class NDFUSE_API SubArrays {
 public:
  /// Makes the sequence of the sub-arrays of `x` that span `axes`. An invalid axis throws
  /// `AxisError`.
  SubArrays(Array x, const Axes& axes);

  /// Returns the number of sub-arrays.
  std::int64_t size() const noexcept { return size_; }
  /// Returns a view of sub-array `index`. A negative index counts from the end, and one out of
  /// range throws `IndexingError`.
  View operator[](std::int64_t index) const&;
  /// Returns a view of sub-array `index` of a temporary sequence, and releases the sequence.
  View operator[](std::int64_t index) && {
    const SubArrays all = std::move(*this);
    return all[index];
  }

  /// An iterator over the sub-arrays, for range-based `for` loops.
  struct Iterator {
    /// The sequence, which must outlive the iterator.
    const SubArrays* all;
    /// The position of the current sub-array.
    std::int64_t index;

    /// Returns a view of the current sub-array.
    View operator*() const { return (*all)[index]; }
    /// Moves to the next sub-array.
    Iterator& operator++() noexcept {
      ++index;
      return *this;
    }
    /// Returns whether both are at the same position of the same sequence.
    friend bool operator==(const Iterator&, const Iterator&) = default;
  };
  /// Returns an iterator to the first sub-array.
  Iterator begin() const noexcept { return {this, 0}; }
  /// Returns an iterator past the last sub-array.
  Iterator end() const noexcept { return {this, size_}; }

 private:
  /// The array, with the axes that are not spanned moved to the front.
  Array arranged_;
  std::size_t other_rank_ = 0;
  std::int64_t size_ = 1;
};

/// Returns the views of `x` that span `axes`, each made on demand: `subarrays(matrix, 1)` gives the
/// rows. An invalid axis throws `AxisError`.
inline SubArrays subarrays(Array x, const Axes& axes) { return {std::move(x), axes}; }

}  // namespace ndfuse
