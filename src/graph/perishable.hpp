#pragma once

#include <functional>
#include <memory>

#include "graph/storage.hpp"

namespace ndfuse::graph {

/// The deleter of a `foreign_owner` whose memory can go while it is held, as that of a mapped file
/// does when the file is cut short.
struct Perishable {
  void operator()(const void* /*memory*/) const noexcept {}

  /// Owns the memory, and throws if it has gone.
  std::function<void()> check;
};

/// Call it before the elements are read or written, since touching memory that has gone is fatal.
inline void require_intact(const Storage& storage) {
  if (!storage.foreign_owner) return;
  if (const auto* memory = std::get_deleter<Perishable>(storage.foreign_owner)) memory->check();
}

}  // namespace ndfuse::graph
