// Leak detection. With the setting `detect_leaks` on, each new storage is listed with the stack
// that made it, for `Context::live_storage` and for the report at exit.
#pragma once

#include <string>

#include "graph/storage.hpp"

namespace ndfuse::graph {

/// Lists a storage as live for as long as it exists.
class LeakRecord : Noncopyable {
 public:
  LeakRecord(const Storage& storage, Shape shape);
  ~LeakRecord();

  /// The listed storage of `within` and its descendants, or with null of all contexts, largest
  /// first. Pending storage that has no name is left out.
  static std::vector<LiveStorage> list(const ContextState* within);

 private:
  const Storage& storage_;
  Shape shape_;
  std::string stack_;
  LeakRecord* previous_ = nullptr;
  LeakRecord* next_ = nullptr;
};

/// Gives `storage` a `LeakRecord` if its context detects leaks. Call it without the graph lock, for
/// storage that has just got its first array.
void track_if_wanted(Storage& storage, const Shape& shape);

}  // namespace ndfuse::graph
