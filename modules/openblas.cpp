// This module only links OpenBLAS, whose functions the library then finds through it. Loading
// OpenBLAS starts its threads, which a program with no linear algebra should not pay for.
#include <cblas.h>

extern "C" {

[[gnu::visibility("default")]] const char* ndfuse_openblas_config() {
  return openblas_get_config();
}

/// The library sets this, to stop the threads that are still calling OpenBLAS when the process
/// ends.
[[gnu::visibility("default")]] void (*ndfuse_openblas_before_unloading)() = nullptr;
}

namespace {

/// This module depends on OpenBLAS, so this runs just before OpenBLAS frees its buffers.
[[gnu::destructor]] void before_unloading() {
  if (ndfuse_openblas_before_unloading != nullptr) ndfuse_openblas_before_unloading();
}

}  // namespace
