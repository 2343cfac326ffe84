#include "core/context.hpp"
#include "core/pool.hpp"
#include "runtime/runtime.hpp"

namespace ndfuse {

Environment::Environment() : Context(root_context().share()) {}

Environment& env() {
  static auto* const environment = new Environment;
  return *environment;
}

void Environment::trim() { pool::shrink(0); }

std::string Environment::simd_target() const { return std::string(runtime::cpu_backend().name()); }

}  // namespace ndfuse
