// A shard is made of intrusive lists: its pending storage, the inputs that read each storage, and
// its active passes. Every walk is a loop, so a deep graph cannot overflow the stack.
#include "graph/locked_graph.hpp"

#include <algorithm>

#include "core/interruption.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::graph {
namespace {

void link_reader(Input& input, Storage& reader) noexcept {
  Storage& source = *input.storage;
  input.reader = &reader;
  input.previous = nullptr;
  input.next = std::exchange(source.first_reader, &input);
  if (input.next != nullptr) input.next->previous = &input;
  ++source.readers;
  if (source.is_exposed()) shards[source.shard].list_as_exposed(source);
}

void unlink_reader(Input& input) noexcept {
  Storage& source = *input.storage;
  (input.previous != nullptr ? input.previous->next : source.first_reader) = input.next;
  if (input.next != nullptr) input.next->previous = input.previous;
  if (source.is_listed_as_exposed && source.first_reader == nullptr)
    shards[source.shard].unlist_as_exposed(source);
  --source.readers;
}

/// Has each input that reads `from` read `to`, with `shift` added to its offset.
void move_readers(Storage& from, Storage& to, std::int64_t shift) noexcept {
  while (Input* input = from.first_reader) {
    unlink_reader(*input);
    input->storage = Ref(to);
    input->map.offset += shift;
    link_reader(*input, *input->reader);
  }
}

/// Gives `storage` its node, and puts it into the list of pending storage: after `older`, or first
/// if that is null.
void enlist(Shard& shard, Storage& storage, std::unique_ptr<Node> node, Storage* older) noexcept {
  for (Input& input : node->inputs()) {
    if (input.storage) link_reader(input, storage);
  }
  node->older = older;
  node->newer = std::exchange(older != nullptr ? older->node->newer : shard.oldest, &storage);
  (node->newer != nullptr ? node->newer->node->older : shard.newest) = &storage;
  ++shard.nodes;
  storage.node = std::move(node);
  storage.pending.store(true, std::memory_order_release);
}

void keep_if_alive(Storage& storage, std::vector<Ref>& found) {
  if (Ref ref = Ref::if_alive(storage)) found.push_back(std::move(ref));
}

/// Adds to `named` the readers of `source` that do not have `mark` yet.
void add_named_readers(const Storage& source, const LockedGraph::InputTest& test,
                       std::uint64_t mark, std::vector<Ref>& named) {
  for (ListedVector<const Storage*> unnamed = {&source}; !unnamed.empty();) {
    const Input* input = unnamed.back()->first_reader;
    unnamed.pop_back();
    for (; input != nullptr; input = input->next) {
      if (!input->is_pending() && !test(*input)) continue;
      if (std::exchange(input->reader->node->mark, mark) == mark) continue;
      if (input->reader->is_named()) keep_if_alive(*input->reader, named);
      else unnamed.push_back(input->reader);
    }
  }
}

void sort_by_age(std::vector<Ref>& pending) {
  std::ranges::sort(pending, {}, [](const Ref& ref) { return ref->node->serial; });
}

bool reads(const ActivePass& active, const Footprint& part) {
  return std::ranges::any_of(active.program->inputs, [&](const Binding& load) {
    return load.data != nullptr && part.may_overlap(load.footprint(active.program->extents));
  });
}

}  // namespace

LockedGraph::LockedGraph() noexcept {
  for_each_shard(locked_, [](Shard& shard) { shard.mutex.lock(); });
}

void LockedGraph::add(Storage& storage, std::unique_ptr<Node> node) {
  node->serial = ++shard_->serial;
  storage.shard.store(shard_->index(), std::memory_order_relaxed);
  enlist(*shard_, storage, std::move(node), shard_->newest);
}

void LockedGraph::remove(Storage& storage) noexcept {
  const std::unique_ptr<Node> node = std::move(storage.node);
  for (Input& input : node->inputs()) {
    if (input.storage) unlink_reader(input);
  }
  (node->older != nullptr ? node->older->node->newer : shard_->oldest) = node->newer;
  (node->newer != nullptr ? node->newer->node->older : shard_->newest) = node->older;
  --shard_->nodes;
}

void LockedGraph::store(Storage& storage, Buffer&& buffer) noexcept {
  storage.data = buffer.data();
  storage.buffer = std::move(buffer);
  remove(storage);
  storage.pending = false;
  storage.note_if_orphan();
}

void LockedGraph::interpose(Storage& original, std::int64_t first, Storage& copy,
                            std::unique_ptr<Node> node) {
  // The copy has to count as older than all the nodes that will read it.
  std::uint64_t first_serial = shard_->serial;
  for (const Input* input = original.first_reader; input != nullptr; input = input->next)
    first_serial = std::min(first_serial, input->reader->node->serial);
  copy.shard = shard_->index();
  move_readers(original, copy, -first);
  node->serial = node->first_serial = first_serial - 1;
  enlist(*shard_, copy, std::move(node), nullptr);
}

void LockedGraph::bypass(Storage& copy) noexcept {
  if (!copy.pending || copy.node->failure) return;
  const Input& original = copy.node->slots[0];
  move_readers(copy, *original.storage, original.map.offset);
}

void LockedGraph::abandon(Storage& storage, const std::exception_ptr& failure) {
  for (std::vector<Storage*> stack = {&storage}; !stack.empty();) {
    Storage& lost = *stack.back();
    stack.pop_back();
    if (!lost.pending || lost.node->failure) continue;
    for (const Input* input = lost.first_reader; input != nullptr; input = input->next)
      stack.push_back(input->reader);
    for (Input& input : lost.node->inputs()) {
      if (input.storage) unlink_reader(input);
      input.storage = {};
    }
    lost.node->arity = 0;
    lost.node->failure = failure;
  }
}

std::vector<Ref> LockedGraph::named_readers(const Storage& storage, const InputTest& test) {
  std::vector<Ref> named;
  add_named_readers(storage, test, new_mark(), named);
  sort_by_age(named);
  return named;
}

std::vector<Ref> LockedGraph::named_readers_of_exposed(const InputTest& test) {
  std::vector<Ref> named;
  for_each_shard(locked_, [&](Shard& shard) {
    const std::uint64_t mark = ++shard.mark;
    for (Storage* source = shard.first_exposed; source != nullptr; source = source->next_exposed) {
      if (source->is_exposed()) add_named_readers(*source, test, mark, named);
    }
  });
  sort_by_age(named);
  return named;
}

std::vector<Ref> LockedGraph::weighed_readers(
    const std::function<std::int64_t(const Input&)>& weigh) {
  // Inputs come before their readers in the list, so one sweep sums the weights upwards. Only an
  // unnamed node passes its tally on. A shared node counts once for each path to it, so without the
  // ceiling the sums could overflow.
  constexpr std::int64_t ceiling = std::int64_t{1} << 60U;
  std::vector<Ref> named;
  for_each_shard(locked_, [&](Shard& shard) {
    const std::uint64_t passes_on = ++shard.mark;
    for (Storage* storage = shard.oldest; storage != nullptr; storage = storage->node->newer) {
      Node& node = *storage->node;
      node.tally = 0;
      for (const Input& input : node.inputs()) {
        if (!input.is_pending()) node.tally += input.storage ? weigh(input) : 0;
        else if (input.storage->node->mark == passes_on) node.tally += input.storage->node->tally;
      }
      node.tally = std::min(node.tally, ceiling);
      if (!storage->is_named()) node.mark = passes_on;
      else if (node.tally > 0) keep_if_alive(*storage, named);
    }
  });
  return named;
}

void LockedGraph::start(ActivePass& active, const Program& program) noexcept {
  ThreadState& thread = thread_state();
  ++thread.active_passes;
  active.program = &program;
  active.mark = new_mark();
  active.thread = &thread;
  active.next = std::exchange(shard_->active_passes, &active);
  for (const Ref& source : active.sources) ++source->readers;
}

void LockedGraph::finish(ActivePass& active) noexcept {
  --thread_state().active_passes;
  ActivePass** link = &shard_->active_passes;
  while (*link != &active) link = &(*link)->next;
  *link = active.next;
  for (const Ref& source : active.sources) --source->readers;
  if (shard_->finishes != nullptr) shard_->finishes->notify_all();
}

bool LockedGraph::is_running(const Storage& storage) const noexcept {
  for (const ActivePass* active = shard_->active_passes; active != nullptr; active = active->next) {
    if (std::ranges::count(active->outputs, &storage, &Ref::get) != 0) return true;
  }
  return false;
}

void LockedGraph::release_and_wait() {
  if (thread_state().active_passes > 0)
    fail<ArgumentError>("a signal handler or log sink cannot use arrays that a running pass has");
  if (shard_->finishes == nullptr) shard_->finishes = new std::condition_variable;
  const Shards others = std::exchange(locked_, 0) & ~(Shards{1} << shard_->index());
  for_each_shard(others, [](Shard& shard) { shard.mutex.unlock(); });
  std::unique_lock lock(shard_->mutex, std::adopt_lock);
  announce_long_work();
  shard_->finishes->wait_for(lock, std::chrono::milliseconds(20));
}

void LockedGraph::wait_for_readers(const Storage* storage, const Footprint& part) {
  // Passes that start later have higher marks, or will soon.
  std::uint64_t now = 0;
  for (bool is_first = true;; is_first = false) {
    LockedGraph graph = storage != nullptr ? LockedGraph(*storage) : whole();
    Shard* busy = nullptr;
    for_each_shard(graph.locked_, [&](Shard& shard) {
      if (is_first) now = std::max(now, shard.mark);
      for (const ActivePass* at = shard.active_passes; at != nullptr; at = at->next) {
        if (at->mark <= now && reads(*at, part)) busy = &shard;
      }
    });
    if (busy == nullptr) return;
    graph.shard_ = busy;
    graph.release_and_wait();
  }
}

}  // namespace ndfuse::graph
