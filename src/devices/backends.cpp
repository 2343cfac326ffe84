#include "devices/backends.hpp"

#include <atomic>

#include "core/text.hpp"
#include "core/variables.hpp"
#include "devices/cpu/backend.hpp"
#include "devices/reference/backend.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices {
namespace {

constinit std::atomic<const ir::Backend*> selected = nullptr;

const ir::Backend* find_backend(std::string_view name) {
  std::string choices;
  for (const ir::Backend* candidate : cpu_backends()) {
    if (candidate->name() == name) return candidate;
    choices += text(choices.empty() ? "" : ", ", candidate->name());
  }
  fail<ArgumentError>("the variable NDFUSE_SIMD is wrong: this processor runs ", choices, ", not ",
                      quote(name));
}

}  // namespace

std::vector<const ir::Backend*> cpu_backends() {
  const auto simd = devices::cpu::available();
  std::vector<const ir::Backend*> all(simd.begin(), simd.end());
  all.push_back(&devices::reference::instance());
  return all;
}

const ir::Backend& cpu_backend() {
  if (const ir::Backend* chosen = selected.load(std::memory_order_acquire)) return *chosen;
  const auto name = variable("NDFUSE_SIMD");
  selected = name ? find_backend(lower_case(*name)) : devices::cpu::available().front();
  return *selected;
}

void select_cpu_backend(const ir::Backend& backend) { selected = &backend; }

}  // namespace ndfuse::devices
