// Whether this thread is taking a gradient, which changes how work is planned and what an error
// advises.
#pragma once

#include "core/noncopyable.hpp"

namespace ndfuse {

/// One is alive during each forward and backward pass of a gradient.
class TakingGradient : Noncopyable {
 public:
  TakingGradient() noexcept { ++depth; }
  ~TakingGradient() { --depth; }

  static bool is_on() noexcept { return depth > 0; }

 private:
  static inline constinit thread_local int depth = 0;
};

}  // namespace ndfuse
