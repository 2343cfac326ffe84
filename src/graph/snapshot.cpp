// A snapshot is a pending copy that is put between a storage and its readers under the graph lock,
// and is then evaluated like any other node.
#include "graph/snapshot.hpp"

#include <algorithm>
#include <optional>

#include "core/interruption.hpp"
#include "core/text.hpp"
#include "graph/evaluate.hpp"

namespace ndfuse::graph {
namespace {

/// A range of a storage's elements. In another library's memory, `first` may be negative.
struct Range {
  std::int64_t first = 0;
  std::int64_t length = 0;
};

/// From the first to the last element that any pending node reads. The caller has the lock.
Range range_read(const Storage& source) {
  if (source.first_reader == nullptr) return {};
  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;
  for (const Input* input = source.first_reader; input != nullptr; input = input->next) {
    const Footprint read = input->footprint(input->reader->node->loop());
    begin = std::min(begin, read.begin);
    end = std::max(end, read.end);
  }
  const auto origin = reinterpret_cast<std::uintptr_t>(source.data);
  return {static_cast<std::int64_t>(begin - origin) / itemsize(source.dtype),
          static_cast<std::int64_t>(end - begin) / itemsize(source.dtype)};
}

}  // namespace

std::vector<Ref> sources_of(const Storage& reader, const StorageTest& test) {
  std::vector<Ref> sources;
  const auto collect = [&](const Node& node) {
    for (const Input& input : node.inputs()) {
      if (input.storage && !input.is_pending() && test(*input.storage) &&
          std::ranges::count(sources, input.storage.get(), &Ref::get) == 0) {
        sources.push_back(input.storage);
      }
    }
    return true;
  };
  LockedGraph graph(reader);
  if (!reader.pending) return sources;
  collect(*reader.node);
  graph.walk_down(*reader.node, [&](const Ref& below) { return collect(*below->node); });
  return sources;
}

bool snapshots_are_cheaper(std::span<const Ref> sources, std::int64_t bytes) {
  constexpr std::int64_t saving = 4;
  std::int64_t room = bytes / saving;
  for (const Ref& source : sources) {
    const LockedGraph graph(*source);
    room -= range_read(*source).length * itemsize(source->dtype);
    if (room < 0) return false;
  }
  return true;
}

void take_snapshot(Storage& source, ContextState& payer) {
  std::optional<Handle> copy;
  {
    LockedGraph graph(source);
    const auto [first, length] = range_read(source);
    if (length == 0) return;
    const Dims extents = length == 1 ? Dims() : Dims{length};
    auto node = copy_node(
        source.device, extents,
        {.dtype = source.dtype, .storage = Ref(source), .map = {first, dense_strides(extents)}});
    node->source_size = length;
    node->is_snapshot = true;
    copy.emplace(payer, source.device, source.dtype, length);
    graph.interpose(source, first, **copy, std::move(node));
  }
  try {
    evaluate(**copy);
  } catch (...) {
    LockedGraph(**copy).bypass(**copy);
    throw;
  }
}

void take_snapshots(const Storage& reader, std::span<const Ref> sources, ContextState& payer) {
  for (const Ref& source : sources) take_snapshot(*source, payer);
  // Another thread may have given the reader a snapshot first, and still be copying.
  std::vector<Ref> unfinished;
  if (LockedGraph graph(reader); reader.pending) {
    graph.walk_down(*reader.node, [&](const Ref& below) {
      if (below->node->is_snapshot) unfinished.push_back(below);
      return true;
    });
  }
  evaluate(unfinished);
}

void detach(Storage& reader, const StorageTest& change, ContextState& payer) {
  const Uninterrupted whole_copy;
  try {
    take_snapshots(reader, sources_of(reader, change), payer);
  } catch (const MemoryLimitError& error) {
    const MemoryLimitError lost(
        text("this array has to be made again: what it was pending on changed when there was no ",
             "memory to compute it (", error.what(), ')'),
        error.requested(), error.in_use(), error.allowed());
    LockedGraph(reader).abandon(reader, std::make_exception_ptr(lost));
  } catch (const std::exception&) {
    LockedGraph(reader).abandon(reader, std::current_exception());
  }
}

}  // namespace ndfuse::graph
