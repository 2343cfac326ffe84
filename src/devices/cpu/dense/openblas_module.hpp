#pragma once

#include <atomic>

// What the library and its OpenBLAS module agree on.
namespace ndfuse::devices::cpu::openblas_module {

/// The module has one of these, which the library fills in with the functions of core/fork.hpp.
struct Hooks {
  std::atomic<void (*)()> stop_other_threads = nullptr;
  std::atomic<bool (*)()> are_others_stopped = nullptr;
};

inline constexpr const char* hooks_name = "ndfuse_openblas_hooks";

}  // namespace ndfuse::devices::cpu::openblas_module
