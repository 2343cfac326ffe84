// Snapshots. A pending array must keep the values of the moment at which it was recorded, so before
// its inputs can change it is usually computed. Where that is dear or impossible, it gets a private
// copy of the stored elements that it reads. Call all of these without the graph lock.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/locked_graph.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::graph {

using StorageTest = std::function<bool(const Storage&)>;

/// The stored storage that `reader` depends on, and that passes `test`.
std::vector<Ref> sources_of(const Storage& reader, const StorageTest& test);

/// Whether snapshots of `sources` take at most a quarter of the `bytes` that storing their readers
/// would, as when a small array changes under a broadcast of it.
bool snapshots_are_cheaper(std::span<const Ref> sources, std::int64_t bytes);

/// Has every pending node that reads `source` read a copy instead, which `payer` pays for. If that
/// throws, they read `source` as before.
void take_snapshot(Storage& source, ContextState& payer);

/// Takes snapshots of `sources`, and returns once `reader` no longer depends on them.
void take_snapshots(const Storage& reader, std::span<const Ref> sources, ContextState& payer);

/// For a `reader` that could not be computed: gives it snapshots of its sources that pass `change`,
/// which are about to change. If those are refused too, its values are lost, and reading it throws
/// from then on.
void detach(Storage& reader, const StorageTest& change, ContextState& payer);

}  // namespace ndfuse::graph
