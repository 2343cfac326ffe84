// Sorting, searching in sorted data, and set functions such as `unique_values` and `isin`.

#pragma once

#include <cstdint>
#include <optional>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Options of `sort` and `argsort`.
struct SortOptions {
  /// The axis to sort along. A negative axis counts from the last.
  std::int64_t axis = -1;
  /// If true, the largest element comes first.
  bool descending = false;
  /// Has no effect, since every sort is stable. It is here because the Array API standard has it.
  bool stable = true;
};

/// Returns a sorted copy of `x`, by default along the last axis. The sort is stable, and NaN comes
/// last in either direction. Complex numbers are ordered by real part, then imaginary part.
NDFUSE_API Array sort(const Array& x, const SortOptions& options = {});
/// Returns the int64 positions that would sort `x`, by default along the last axis. Equal elements
/// keep their order, and NaN comes last in either direction.
NDFUSE_API Array argsort(const Array& x, const SortOptions& options = {});

/// Whether `top_k` picks the largest or the smallest elements.
enum class Extreme : std::uint8_t { largest, smallest };

/// Options of `top_k`.
struct TopKOptions {
  /// The axis to pick along. A negative axis counts from the last.
  std::int64_t axis = -1;
  /// Whether to pick the largest or the smallest elements.
  Extreme mode = Extreme::largest;
};

/// The result of `top_k`.
struct TopKResult {
  /// The `k` elements, the most extreme first.
  Array values;
  /// The position of each value along the axis, as int64.
  Array indices;
};

/// Returns the `k` largest or smallest elements along an axis, in sorted order, with their
/// positions. NaN is picked last. Throws `ArgumentError` unless `k` is from 0 to the axis's length.
NDFUSE_API TopKResult top_k(const Array& x, std::int64_t k, const TopKOptions& options = {});

/// Whether `searchsorted` places a value before (`left`) or after (`right`) elements equal to it.
enum class SearchSide : std::uint8_t { left, right };

/// Options of `searchsorted`.
struct SearchOptions {
  /// Whether a value goes before or after the elements that equal it.
  SearchSide side = SearchSide::left;
  /// For an unsorted `x1`, the positions that sort it, as `argsort` returns them.
  std::optional<Array> sorter = std::nullopt;
};

/// Returns the int64 position at which each element of `x2` would be inserted to keep the ascending
/// vector `x1` sorted. Throws `ShapeError` unless `x1` is a vector, and `DTypeError` for complex
/// input.
NDFUSE_API Array searchsorted(const Array& x1, const Operand& x2,
                              const SearchOptions& options = {});

/// The result of `unique_all`.
struct UniqueAllResult {
  /// The distinct values, in ascending order. Each NaN counts as distinct.
  Array values;
  /// The position of each value's first occurrence in the flattened input.
  Array indices;
  /// For each element of the input, its position in `values`. It has the input's shape.
  Array inverse_indices;
  /// How often each value occurs.
  Array counts;
};

/// The result of `unique_counts`.
struct UniqueCountsResult {
  /// The distinct values, in ascending order. Each NaN counts as distinct.
  Array values;
  /// How often each value occurs.
  Array counts;
};

/// The result of `unique_inverse`.
struct UniqueInverseResult {
  /// The distinct values, in ascending order. Each NaN counts as distinct.
  Array values;
  /// For each element of the input, its position in `values`. It has the input's shape.
  Array inverse_indices;
};

/// Returns the sorted distinct values of `x`, where each first occurs, the indices that rebuild `x`
/// from them, and their counts.
NDFUSE_API UniqueAllResult unique_all(const Array& x);
/// Returns the sorted distinct values of `x`, and how often each occurs.
NDFUSE_API UniqueCountsResult unique_counts(const Array& x);
/// Returns the sorted distinct values of `x`, and the indices that rebuild `x` from them.
NDFUSE_API UniqueInverseResult unique_inverse(const Array& x);
/// Returns the distinct values of `x` as an ascending vector. Each NaN counts as distinct.
NDFUSE_API Array unique_values(const Array& x);

/// Options of `isin`.
struct IsinOptions {
  /// If true, the result is true for the elements that are not found.
  bool invert = false;
};

/// Returns a bool array with the shape of `x1` that is true where the element equals some element
/// of `x2`. NaN is never found.
NDFUSE_API Array isin(const Operand& x1, const Operand& x2, const IsinOptions& options = {});

}  // namespace ndfuse
