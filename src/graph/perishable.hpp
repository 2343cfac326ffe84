// A guard for adopted memory that can vanish, which is checked before the elements are touched.
#pragma once

#include <functional>

#include "graph/storage.hpp"

namespace ndfuse::graph {

/// Marks a `foreign_owner` whose memory can vanish while it is held, as that of a mapped file does
/// when the file is cut short. It is the pointer's deleter only so that `std::get_deleter` finds
/// it.
struct Perishable {
  void operator()(const void* /*memory*/) const noexcept {}

  /// Throws if the memory has gone. What it captures owns the memory.
  std::function<void()> check;
};

/// Throws if the memory of `storage` has gone. Call it before the elements are read or written,
/// since touching such memory is fatal.
inline void require_intact(const Storage& storage) {
  if (!storage.foreign_owner) return;
  if (const auto* memory = std::get_deleter<Perishable>(storage.foreign_owner)) memory->check();
}

}  // namespace ndfuse::graph
