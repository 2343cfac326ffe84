#include "devices/backends.hpp"

#include <atomic>

#include "core/text.hpp"
#include "core/variables.hpp"
#include "devices/cpu/backend.hpp"
#include "devices/reference/backend.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::runtime {
namespace {

constinit std::atomic<const backend::Backend*> selected = nullptr;

const backend::Backend* find_backend(std::string_view name) {
  std::string choices;
  for (const backend::Backend* candidate : cpu_backends()) {
    if (candidate->name() == name) return candidate;
    choices += text(choices.empty() ? "" : ", ", candidate->name());
  }
  fail<ArgumentError>("the variable NDFUSE_SIMD is wrong: this processor runs ", choices, ", not ",
                      quote(name));
}

}  // namespace

std::vector<const backend::Backend*> cpu_backends() {
  const auto simd = backend::cpu::available();
  std::vector<const backend::Backend*> all(simd.begin(), simd.end());
  all.push_back(&backend::reference::instance());
  return all;
}

const backend::Backend& cpu_backend() {
  if (const backend::Backend* chosen = selected.load(std::memory_order_acquire)) return *chosen;
  const auto name = variable("NDFUSE_SIMD");
  selected = name ? find_backend(lower_case(*name)) : backend::cpu::available().front();
  return *selected;
}

void select_cpu_backend(const backend::Backend& backend) { selected = &backend; }

}  // namespace ndfuse::runtime
