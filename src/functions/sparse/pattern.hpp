// What all sparse functions build on. A `SparseArray` is a shared `Pattern` and a dense vector of
// values. The *major* index is the one that the entries are sorted by: the row for CSR, the column
// for CSC, and either for COO. The other index is the *minor* one.
#pragma once

#include <memory>

#include "functions/array/common.hpp"
#include "ndfuse/sparse.hpp"
#include "primitives/sparse.hpp"

namespace ndfuse::detail {

/// Where a matrix's entries are. They are sorted by major index and then by minor index, with no
/// two at one place. A pattern never changes, and caches its `starts` and its `flipped` pattern.
class Pattern {
 public:
  using Shared = std::shared_ptr<const Pattern>;

  // The indices must be sorted and distinct already, and no one else may have the arrays.
  static Shared of_coordinates(std::int64_t majors, std::int64_t minors, const Array& major,
                               const Array& minor);
  static Shared of_starts(std::int64_t minors, const Array& starts, const Array& minor);

  /// The length of the major axis.
  std::int64_t majors() const noexcept { return majors_; }
  std::int64_t minors() const noexcept { return minors_; }
  std::int64_t count() const noexcept { return minor_.size(); }

  // These arrays are read-only. `minor` and `major` have an index for each entry. `starts` is
  // SciPy's `indptr`: where each major index's entries begin, and then `count()`.
  const Array& minor() const noexcept { return minor_; }
  Array major() const;
  Array starts() const;

  /// The pattern with major and minor swapped, and the position in this one of each of its entries.
  struct Flipped {
    Shared pattern;
    Array source;
  };
  Flipped flipped() const;
  ir::TriangleAnalyses& analyses() const noexcept { return analyses_; }

  /// A pattern of the same entries that stores their starts, and no major index for each.
  Shared compressed() const { return of_starts(minors_, starts(), minor_); }
  Shared on(Device device) const;
  bool equals(const Pattern& other) const;
  bool has_coordinates() const noexcept { return major_.has_value(); }

  /// Public only for `make_shared`. Use `of_coordinates` or `of_starts`.
  Pattern(std::int64_t majors, std::int64_t minors, const Array& minor);

 private:
  /// `x` as a stored, contiguous and read-only array of `dtype_`.
  Array as_indices(const Array& x) const;

  std::int64_t majors_;
  std::int64_t minors_;
  /// The dtype of the indices: int32 if they all fit, and otherwise int64.
  DType dtype_;
  Array minor_;
  std::optional<Array> major_;
  mutable std::optional<Array> starts_;
  mutable std::optional<Flipped> flipped_;
  mutable ir::TriangleAnalyses analyses_;
};

/// Lets the sparse functions reach the private parts of a `SparseArray`.
struct SparseAccess {
  static const Pattern::Shared& pattern(const SparseArray& x) noexcept { return x.pattern_; }
  static bool by_columns(const SparseArray& x) noexcept { return x.by_columns_; }
  static SparseArray make(Pattern::Shared pattern, Array data, bool by_columns, bool is_coo) {
    return {std::move(pattern), std::move(data), by_columns, is_coo};
  }
};

}  // namespace ndfuse::detail

namespace ndfuse::sparse {

using ndfuse::detail::Pattern;
using ndfuse::detail::SparseAccess;

inline const Pattern& pattern_of(const SparseArray& x) { return *SparseAccess::pattern(x); }
inline bool by_columns(const SparseArray& x) { return SparseAccess::by_columns(x); }

/// A sparse array of `pattern` and `data`, in the order and format of `model`.
SparseArray made_like(const SparseArray& model, Pattern::Shared pattern, Array data);
/// `x` if it is sorted by columns or by rows as `columns` asks, and otherwise a CSC or CSR copy.
SparseArray sorted_by(const SparseArray& x, bool columns);

// Indexing by positions that are known to be in range.

/// The elements, or the rows, of `x` at `positions`.
Array gathered(const Array& x, const Array& positions);
/// `size` zeros, or rows of zeros, with each of `values` added at its position.
Array summed_at(std::int64_t size, const Array& positions, const Array& values);
/// Where runs of these lengths start, and then their total: [2, 0, 1] gives [0, 2, 2, 3].
Array starts_of(const Array& lengths);
/// The run that each of `total` positions is in: the starts [0, 2, 2, 3] give [0, 0, 2].
Array runs_of(const Array& starts, std::int64_t total);

/// The matrix as a sparse primitive takes it. Its indices keep their dtype unless one is given.
StoredCsr stored_csr(const Pattern& pattern, const Array& data,
                     std::optional<DType> index_dtype = {});

}  // namespace ndfuse::sparse
