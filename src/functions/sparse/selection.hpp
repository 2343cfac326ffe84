#pragma once

#include "functions/sparse/pattern.hpp"

namespace ndfuse::sparse {

/// The entries for which `mask` is true.
SparseArray selected(const SparseArray& x, const Array& mask);

/// Some runs of a pattern's entries, end to end.
struct Runs {
  /// Those of the major indices `chosen`, which are in range.
  Runs(const Pattern& pattern, const Array& chosen);

  /// Where each run starts among them, and then their total length.
  Array starts;
  /// For each of their entries, its run, and its position in the pattern.
  Array run;
  Array source;
};

}  // namespace ndfuse::sparse
