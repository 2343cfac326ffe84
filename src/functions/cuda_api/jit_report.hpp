#pragma once

#include <string>

#include "ndfuse/jit_options.hpp"

namespace ndfuse::cuda {

/// What a compiler or linker said of one run.
struct JitReport {
  std::string info_log;
  std::string error_log;
  double milliseconds = 0;

  /// Sets the outputs of `options`, and the values of those of its options that are outputs.
  void write_to(JitOptions& options) const;
};

}  // namespace ndfuse::cuda
