// Turns triplets (row, column, value), in any order and perhaps with repeats, into a sorted pattern
// and its values. Constructors, sums of sparse arrays and the Matrix Market reader come here.
#pragma once

#include "functions/sparse/pattern.hpp"

namespace ndfuse::sparse {

/// The pattern of some triplets, and how their values get into it. Values at one place are summed.
class Assembly {
 public:
  /// The indices must be in range. The pattern may keep the arrays, so they must not change.
  Assembly(std::int64_t majors, std::int64_t minors, const Array& major, const Array& minor);

  const Pattern::Shared& pattern() const noexcept { return pattern_; }
  /// For each triplet, its position in the pattern.
  Array slots() const;
  /// The value of each entry, given that of each triplet. The result may be `data` itself.
  Array values_of(const Array& data) const;

 private:
  Pattern::Shared pattern_;
  /// The permutation that sorts the triplets. None if they came sorted.
  std::optional<Array> order_;
  /// For each sorted triplet, its position in the pattern. None if no two are at one place.
  std::optional<Array> merged_;
};

/// The sparse array of these triplets, which must be in range. It may keep the arrays, so no one
/// else may have them. A COO result keeps their order if they are sorted by rows or by columns.
SparseArray assembled(const Shape& shape, const Coordinates& at, const Array& data,
                      SparseFormat format);

}  // namespace ndfuse::sparse
