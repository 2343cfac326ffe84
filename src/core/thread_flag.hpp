// A flag of one thread, which is on while any object of its class is alive there.
#pragma once

#include "core/noncopyable.hpp"

namespace ndfuse {

/// `Tag` tells the flags apart. Objects may nest.
template <class Tag>
class ThreadFlag : Noncopyable {
 public:
  ThreadFlag() noexcept { ++depth; }
  ~ThreadFlag() { --depth; }

  static bool is_on() noexcept { return depth > 0; }

 private:
  static inline constinit thread_local int depth = 0;
};

}  // namespace ndfuse
