// Opens the OpenBLAS module, and keeps OpenBLAS's thread count within what all its callers allow.
#include "devices/cpu/dense/openblas.hpp"

#include <cblas.h>

#include <algorithm>
#include <mutex>
#include <sstream>
#include <utility>

#include "devices/cpu/dense/openblas_loading.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// Guards `callers`, the list of live `BlasThreads`, and `count_before`. It is taken only within a
/// fork barrier, so a child never inherits it locked.
constinit std::mutex mutex;
constinit BlasThreads* callers = nullptr;
constinit int count_before = 0;

constinit Module library("libndfuse_openblas.so",
                         "linear algebra on the CPU needs ndfuse's OpenBLAS module", load_openblas);

int current_count() { return NDFUSE_OPENBLAS(openblas_get_num_threads)(); }

}  // namespace

void open_openblas() { library.open(); }

void* openblas_symbol(const char* name) { return library.symbol(name); }

Version openblas_version() {
  std::istringstream words(NDFUSE_OPENBLAS(openblas_get_config)());
  std::string name;
  char dot = 0;
  Version version;
  words >> name >> version.major >> dot >> version.minor >> dot >> version.patch;
  return version;
}

std::string openblas_kernel() { return NDFUSE_OPENBLAS(openblas_get_corename)(); }

BlasThreads::BlasThreads(int count) : count_(count) {
  open_openblas();
  const std::scoped_lock lock(mutex);
  if (callers == nullptr) count_before = current_count();
  next_ = std::exchange(callers, this);
  apply_least();
}

BlasThreads::~BlasThreads() {
  const std::scoped_lock lock(mutex);
  BlasThreads** link = &callers;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
  apply_least();
}

void BlasThreads::apply_least() noexcept {
  int least = callers == nullptr ? count_before : callers->count_;
  for (const BlasThreads* at = callers; at != nullptr; at = at->next_)
    least = std::min(least, at->count_);
  // In such a forked child, OpenBLAS would wait for threads that no longer exist.
  if (LibraryLoad::missed_its_handlers()) least = 1;
  if (least != current_count()) NDFUSE_OPENBLAS(openblas_set_num_threads)(least);
}

}  // namespace ndfuse::devices::cpu
