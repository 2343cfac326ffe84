#pragma once

#include <string>

#include "graph/storage.hpp"

namespace ndfuse::graph {

/// Lists a storage as live for as long as it exists.
class LeakRecord {
 public:
  LeakRecord(const Storage& storage, Shape shape);
  LeakRecord(const LeakRecord&) = delete;
  LeakRecord& operator=(const LeakRecord&) = delete;
  ~LeakRecord();

  static std::vector<LiveStorage> list(const ContextState* within);

 private:
  const Storage& storage_;
  Shape shape_;
  std::string stack_;
  LeakRecord* previous_ = nullptr;
  LeakRecord* next_ = nullptr;
};

/// Call it without the lock, for storage that has just got its first array.
void track_if_wanted(Storage& storage, const Shape& shape);

}  // namespace ndfuse::graph
