// Carries the logs and the time of a link or a module's loading back into the caller's
// `JitOptions`.
#pragma once

#include <string>

#include "ndfuse/jit_options.hpp"

namespace ndfuse::cuda {

/// What a compiler or linker said of one run.
struct JitReport {
  std::string info_log;
  std::string error_log;
  double milliseconds = 0;

  /// Sets the logs and the wall time that `options` reports. If `options` has entries for the wall
  /// time or for log buffers, it fills those too.
  void write_to(JitOptions& options) const;
};

}  // namespace ndfuse::cuda
