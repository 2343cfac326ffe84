// Tracks which deferred scope each thread is in, and computes what a scope has put off as it
// closes.
#include "graph/deferral.hpp"

#include "graph/evaluate.hpp"
#include "graph/snapshot.hpp"

namespace ndfuse::graph {
namespace {

struct ThreadScopes {
  Deferral own;
  /// How many `begin_deferred` calls have not ended.
  int depth = 0;
  const Deferral* task = nullptr;
};

constinit thread_local ThreadScopes scopes;
constinit std::atomic<int> open_scopes = 0;

}  // namespace

void Deferral::open() noexcept {
  ++open_scopes;
  open_ = true;
}

void Deferral::close() {
  // A node that another thread records from now on is either found below, or sees the scope closed.
  open_ = false;
  // The scope stays counted until this function ends, so that other threads' writes go on searching
  // for the nodes that still read exposed storage.
  struct Counted {
    ~Counted() { --open_scopes; }
  } const counted;
  // A snapshot that another thread is still taking may stand between this scope's nodes and the
  // exposed storage, so its readers count too.
  const std::vector<Ref> readers =
      LockedGraph::whole().named_readers_of_exposed([&](const Input& input) {
        const Node& node = *input.reader->node;
        return node.deferral == this || node.is_snapshot;
      });
  try {
    const auto refused = evaluate_what_fits(readers);
    if (!refused.empty()) std::rethrow_exception(refused[0].second.error);
  } catch (...) {
    for (const Ref& reader : readers) detach(*reader, &Storage::is_exposed, *reader->context);
    throw;
  }
}

void begin_deferred() noexcept {
  if (scopes.depth++ == 0) scopes.own.open();
}

void end_deferred() {
  if (--scopes.depth == 0) scopes.own.close();
}

const Deferral* exchange_task_deferral(const Deferral* scope) noexcept {
  return std::exchange(scopes.task, scope);
}

const Deferral* this_deferral() noexcept {
  if (!anyone_defers()) return nullptr;
  if (scopes.own.is_open()) return &scopes.own;
  return scopes.task != nullptr && scopes.task->is_open() ? scopes.task : nullptr;
}

bool anyone_defers() noexcept { return open_scopes > 0; }

void stop_reading_exposed(Storage& result) {
  const std::vector<Ref> sources = sources_of(result, &Storage::is_exposed);
  if (sources.empty() || !snapshots_are_cheaper(sources, result.bytes())) return evaluate(result);
  take_snapshots(result, sources, *result.context);
}

}  // namespace ndfuse::graph
