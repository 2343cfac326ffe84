// A gradient's expression is its function's and twice as much again, and to cut it costs a stored
// array for each value that the backward half needs. So it may grow longer than others.
#pragma once

#include "core/noncopyable.hpp"

namespace ndfuse::graph {

/// While one is alive, this thread's expressions over large arrays on the CPU may have several
/// times `tuning.expression_nodes`.
class LongExpressions : Noncopyable {
 public:
  LongExpressions() noexcept { ++depth; }
  ~LongExpressions() { --depth; }

  static bool are_allowed() noexcept { return depth > 0; }

 private:
  static inline constinit thread_local int depth = 0;
};

}  // namespace ndfuse::graph
