#include "core/fork.hpp"

#include <pthread.h>

#include <array>
#include <span>

namespace ndfuse {
namespace {

struct Held {
  std::mutex* mutex = nullptr;
  void (*in_child)() = nullptr;
};

constinit std::array<Held, 16> slots;
constinit std::size_t used = 0;

std::span<const Held> registered() { return std::span(slots).first(used); }

void lock_all() {
  for (const Held& held : registered()) held.mutex->lock();
}

void unlock_all() {
  for (const Held& held : registered()) held.mutex->unlock();
}

void start_child() {
  for (const Held& held : registered()) {
    if (held.in_child != nullptr) held.in_child();
  }
  unlock_all();
}

}  // namespace

bool hold_across_fork(std::mutex& mutex, void (*in_child)()) noexcept {
  slots.at(used++) = {.mutex = &mutex, .in_child = in_child};
  return used > 1 || pthread_atfork(lock_all, unlock_all, start_child) == 0;
}

}  // namespace ndfuse
