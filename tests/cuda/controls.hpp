#pragma once

#include <cstdint>

namespace stand_in {

/// What a test can set and see. The stand-in driver exports one as `stand_in_controls`.
struct Controls {
  int driver_version = 13000;
  /// The call that fails, counted down with each call. It is 0 while none is to.
  std::int64_t calls_until_failure = 0;
  int failure = 0;
  /// The function that last failed that way.
  const char* failed = nullptr;
  /// A fault that a kernel has caused, which every later call returns.
  int fault = 0;
  bool warps_descend = false;

  std::int64_t launches = 0;
  /// Queued on any stream, and not yet run.
  std::int64_t queued = 0;
  std::int64_t allocations = 0;
  std::int64_t modules = 0;
  /// Of sparse triangles.
  std::int64_t analyses = 0;
};

}  // namespace stand_in
