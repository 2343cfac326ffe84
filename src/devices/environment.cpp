// The members of `Environment`, the process-wide root context. They are defined here because
// several of them ask the back ends, or act on them all.
#include "core/fork.hpp"
#include "core/interruption.hpp"
#include "core/log.hpp"
#include "core/memory.hpp"
#include "core/stack.hpp"
#include "devices/backends.hpp"
#include "devices/cpu/dense/openblas.hpp"
#include "devices/cuda/driver/gpu.hpp"

namespace ndfuse {
namespace {

using devices::cuda::Gpu;

/// Calls `act` on the CPU's back end, and on each GPU that is in use. It opens no GPU.
void for_open_backends(void (ir::Backend::*act)()) {
  (devices::cpu_backend().*act)();
  for (int index = 0; index < most_gpus && !devices::cuda::is_lost_to_fork(); ++index) {
    if (Gpu* const gpu = Gpu::if_open(index)) (gpu->*act)();
  }
}

}  // namespace

Environment::Environment() : Context(root_context().share()) { devices::cpu_backend(); }

Environment& env() {
  static constinit Lazy<Environment> environment;
  return *environment.get([] { return new Environment; });
}

MemoryLimit Environment::max_pool_memory() const { return as_limit(pool_cap); }

void Environment::set_max_pool_memory(LimitLike limit) {
  pool_cap = checked_limit(limit);
  is_pool_cap_chosen = true;
  for_open_backends(&ir::Backend::fit_pool);
}

std::int64_t Environment::pool_bytes(Device device) const {
  // Throws if no such device can exist.
  root_context().account(device);
  const bool is_open = device == Device{} || Gpu::if_open(device.index) != nullptr;
  return is_open ? devices::backend_of(device).pool_bytes() : 0;
}

void Environment::trim() { for_open_backends(&ir::Backend::trim); }

void Environment::set_log_sink(LogSink sink) { replace_log_sink(std::move(sink)); }

std::string Environment::simd_target() const { return devices::cpu_backend().name; }

Version Environment::blas_version() const { return devices::cpu::openblas_version(); }

std::string Environment::blas_kernel() const { return devices::cpu::openblas_kernel(); }

std::vector<Device> Environment::devices() const {
  std::vector<Device> found(1 + Gpu::count());
  for (int index = 1; index < std::ssize(found); ++index)
    found[index] = {DeviceKind::cuda, index - 1};
  return found;
}

void Environment::set_interrupt_check(void (*check)()) { interrupt_check = check; }

void Environment::set_stack_describer(std::string (*describe)()) { stack_describer = describe; }

}  // namespace ndfuse
