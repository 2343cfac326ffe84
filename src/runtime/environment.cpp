#include "core/interruption.hpp"
#include "core/log.hpp"
#include "core/memory.hpp"
#include "core/stack.hpp"
#include "runtime/runtime.hpp"

namespace ndfuse {

Environment::Environment() : Context(root_context().share()) { runtime::cpu_backend(); }

Environment& env() {
  static auto* const environment = new Environment;
  return *environment;
}

MemoryLimit Environment::max_pool_memory() const { return as_limit(pool_cap); }

void Environment::set_max_pool_memory(LimitLike limit) {
  pool_cap = checked_limit(limit);
  fit_pool();
}

std::int64_t Environment::pool_bytes(Device device) const {
  root_context().account(device);
  return device == Device{} ? pool::kept_bytes() : 0;
}

void Environment::trim() { pool::shrink(0); }

void Environment::set_log_sink(LogSink sink) { replace_log_sink(std::move(sink)); }

std::string Environment::simd_target() const { return std::string(runtime::cpu_backend().name()); }

std::vector<Device> Environment::devices() const { return {Device{}}; }

void Environment::set_interrupt_check(void (*check)()) { interrupt_check = check; }

void Environment::set_stack_describer(std::string (*describe)()) { stack_describer = describe; }

}  // namespace ndfuse
