#pragma once

#include <memory>

#include "functions/array/common.hpp"
#include "ndfuse/sparse.hpp"
#include "primitives/sparse.hpp"

namespace ndfuse::detail {

/// Where a matrix's entries are: sorted by their major index and then their minor one, with no two
/// alike. It never changes, and keeps what has been worked out from it.
class Pattern {
 public:
  using Shared = std::shared_ptr<const Pattern>;

  // The indices must be as a pattern's are, and no one else may have the arrays.
  static Shared of_coordinates(std::int64_t majors, std::int64_t minors, const Array& major,
                               const Array& minor);
  static Shared of_starts(std::int64_t minors, const Array& starts, const Array& minor);

  std::int64_t majors() const noexcept { return majors_; }
  std::int64_t minors() const noexcept { return minors_; }
  std::int64_t count() const noexcept { return minor_.size(); }

  // These are read-only.
  const Array& minor() const noexcept { return minor_; }
  Array major() const;
  Array starts() const;

  /// The same entries by their other index, and for each, its position in this pattern.
  struct Flipped {
    Shared pattern;
    Array source;
  };
  Flipped flipped() const;

  Shared compressed() const { return of_starts(minors_, starts(), minor_); }
  Shared on(Device device) const;
  bool equals(const Pattern& other) const;
  bool has_coordinates() const noexcept { return major_.has_value(); }

  Pattern(std::int64_t majors, std::int64_t minors, const Array& minor);

 private:
  Array as_indices(const Array& x) const;

  std::int64_t majors_;
  std::int64_t minors_;
  DType dtype_;
  Array minor_;
  std::optional<Array> major_;
  mutable std::optional<Array> starts_;
  mutable std::optional<Flipped> flipped_;
};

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

/// In the order and format of `model`.
SparseArray made_like(const SparseArray& model, Pattern::Shared pattern, Array data);
/// `x` in that order, if it is not yet.
SparseArray sorted_by(const SparseArray& x, bool columns);

// Indexing by positions that are known to be in range.

/// The elements, or the rows, of `x` at `positions`.
Array gathered(const Array& x, const Array& positions);
/// `size` zeros, or rows of zeros, with each of `values` added at its position.
Array summed_at(std::int64_t size, const Array& positions, const Array& values);
/// The sums of `lengths` before each, and then the total.
Array starts_of(const Array& lengths);
/// For each of `total` positions, which of the runs that begin at `starts` it is in.
Array runs_of(const Array& starts, std::int64_t total);

/// The operand of a primitive, with the pattern's own dtype of index unless one is given.
StoredCsr stored_csr(const Pattern& pattern, const Array& data,
                     std::optional<DType> index_dtype = {});

}  // namespace ndfuse::sparse
