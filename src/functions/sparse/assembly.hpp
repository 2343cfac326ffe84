#pragma once

#include "functions/sparse/pattern.hpp"

namespace ndfuse::sparse {

/// The pattern of some triplets, and how their values get into it.
class Assembly {
 public:
  /// The indices are in range, and may become the pattern's own.
  Assembly(std::int64_t majors, std::int64_t minors, const Array& major, const Array& minor);

  const Pattern::Shared& pattern() const noexcept { return pattern_; }
  /// For each triplet, its position in the pattern.
  Array slots() const;
  /// The pattern's values, which may be `data` itself.
  Array values_of(const Array& data) const;

 private:
  Pattern::Shared pattern_;
  /// The triplets in the pattern's order, unless they came in it.
  std::optional<Array> order_;
  /// The position of each in that order, unless no two are at one place.
  std::optional<Array> merged_;
};

/// Of triplets that are in range, and whose arrays no one else has. A COO array keeps their order
/// if they are sorted either way.
SparseArray assembled(const Shape& shape, const Coordinates& at, const Array& data,
                      SparseFormat format);

}  // namespace ndfuse::sparse
