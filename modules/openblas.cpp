// The module through which ndfuse finds OpenBLAS's functions. It is opened on first use, as loading
// OpenBLAS starts threads that a program with no linear algebra should not pay for. It also keeps
// OpenBLAS from shutting down, at a fork or at exit, in the middle of another thread's call.
#include <cblas.h>
#include <dlfcn.h>

#include "devices/cpu/dense/openblas_module.hpp"

extern "C" {

[[gnu::visibility("default")]] const char* ndfuse_openblas_config() {
  return openblas_get_config();
}

[[gnu::visibility(
    "default")]] constinit ndfuse::devices::cpu::openblas_module::Hooks ndfuse_openblas_hooks;
}

namespace {

auto* const own_shutdown = reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "blas_thread_shutdown_"));

/// This module depends on OpenBLAS, so this runs just before OpenBLAS frees its buffers.
[[gnu::destructor]] void before_unloading() {
  if (auto* const stop = ndfuse_openblas_hooks.stop_other_threads.load()) stop();
}

}  // namespace

/// OpenBLAS's fork handler, which stops its threads. An OpenBLAS that this module loads finds this
/// one in place of its own. A fork that began during that load gets here before it has waited for
/// any call, so then the threads are left running, and the child does without them.
// NOLINTNEXTLINE(readability-identifier-naming): the name is OpenBLAS's
extern "C" [[gnu::visibility("default")]] int blas_thread_shutdown_() {
  auto* const are_others_stopped = ndfuse_openblas_hooks.are_others_stopped.load();
  const bool may_stop = are_others_stopped != nullptr && are_others_stopped();
  return may_stop && own_shutdown != nullptr ? own_shutdown() : 0;
}
