// Picks some of a sparse array's entries, by a mask or by whole rows or columns.
#pragma once

#include "functions/sparse/pattern.hpp"

namespace ndfuse::sparse {

/// `x` with only the entries for which `mask`, which has a bool for each entry, is true.
SparseArray selected(const SparseArray& x, const Array& mask);

/// Some runs of a pattern, laid end to end. A *run* is the entries of one major index, such as a
/// row of a CSR array.
struct Runs {
  /// The runs of the major indices `chosen`, which are in range and may repeat.
  Runs(const Pattern& pattern, const Array& chosen);

  /// Where each run starts once they are end to end, and then their total length.
  Array starts;
  /// For each entry of the runs, the number of its run, and its position in the pattern.
  Array run;
  Array source;
};

}  // namespace ndfuse::sparse
