// The interface between the library and its OpenBLAS module (modules/openblas.cpp).
#pragma once

#include <atomic>

namespace ndfuse::devices::cpu::openblas_module {

/// The module exports one of these under `hooks_name`, and the library fills it with functions of
/// core/fork.hpp. They keep OpenBLAS from shutting down in the middle of another thread's call.
struct Hooks {
  std::atomic<void (*)()> stop_other_threads = nullptr;
  std::atomic<bool (*)()> are_others_stopped = nullptr;
};

inline constexpr const char* hooks_name = "ndfuse_openblas_hooks";

}  // namespace ndfuse::devices::cpu::openblas_module
