// Loads OpenBLAS within the thread cap, and gives its module the hooks for `fork` and exit.
#include "devices/cpu/dense/openblas_loading.hpp"

#include <dlfcn.h>
#include <sched.h>

#include "core/context.hpp"
#include "devices/cpu/dense/openblas_module.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// OpenBLAS starts a thread for each processor that the loading thread may run on, and more later
/// if it is told to use them. So under a lower thread cap, this shows it one processor.
class WithinThreadCap : Noncopyable {
 public:
  WithinThreadCap() {
    const int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof allowed_, &allowed_) != 0 ||
        this_context().thread_cap() >= CPU_COUNT(&allowed_)) {
      return;
    }
    cpu_set_t one = {};
    CPU_SET(here, &one);
    is_confined_ = sched_setaffinity(0, sizeof one, &one) == 0;
  }
  ~WithinThreadCap() {
    if (is_confined_) sched_setaffinity(0, sizeof allowed_, &allowed_);
  }

 private:
  cpu_set_t allowed_ = {};
  bool is_confined_ = false;
};

}  // namespace

void* load_openblas(const Module& module) {
  const WithinThreadCap within_cap;
  void* const handle = Module::load(module);
  if (void* const hooks = dlsym(handle, openblas_module::hooks_name)) {
    static_cast<openblas_module::Hooks*>(hooks)->stop_other_threads =
        stop_other_threads_at_barriers;
    static_cast<openblas_module::Hooks*>(hooks)->are_others_stopped = are_other_threads_stopped;
  }
  return handle;
}

}  // namespace ndfuse::devices::cpu
