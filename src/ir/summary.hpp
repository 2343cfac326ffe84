// How a program or a job describes itself to the profiler and the verbose log.
#pragma once

#include <string>

#include "core/layout.hpp"
#include "ir/region.hpp"

namespace ndfuse::ir {

struct Summary {
  /// What it computes, such as "sort" or "subtract, exp, sum".
  std::string ops;
  DType dtype;
  /// The lengths of the axes that it loops over.
  Shape loop;
  std::int64_t bytes_read, bytes_written;
  /// The lengths of the axes that it sums or otherwise reduces.
  Shape reduced = {};
};

/// `lengths` without its ones.
inline Shape loop_of(const Shape& lengths) {
  return select(lengths, long_axes(lengths, axis_range(0, lengths.size())));
}

}  // namespace ndfuse::ir
