// The graph is three kinds of intrusive list: all pending storage, the inputs that read each
// storage, and the active passes. Every walk is a loop, so a deep graph cannot overflow the stack.
#include "graph/locked_graph.hpp"

#include <algorithm>
#include <condition_variable>

#include "core/fork.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::graph {
namespace {

constinit std::mutex mutex;
// The ends of the list of pending storage.
constinit Storage* oldest = nullptr;
constinit Storage* newest = nullptr;
constinit ActivePass* active_passes = nullptr;
/// The source of both serials and marks.
constinit std::uint64_t counter = 0;
/// Notified whenever a pass finishes. It is never destroyed, and is made afresh in a forked child,
/// where its waiters are gone.
constinit std::condition_variable* finishes = nullptr;

/// Runs in a forked child, where the passes of the parent's other threads will never finish. Their
/// outputs are still pending.
void forget_active_passes() {
  for (ActivePass** link = &active_passes; *link != nullptr;) {
    if ((*link)->thread == std::this_thread::get_id()) link = &(*link)->next;
    else *link = (*link)->next;
  }
  finishes = nullptr;
}

[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex, forget_active_passes);

void link_reader(Input& input, Storage& reader) noexcept {
  input.reader = &reader;
  input.previous = nullptr;
  input.next = std::exchange(input.storage->first_reader, &input);
  if (input.next != nullptr) input.next->previous = &input;
  ++input.storage->readers;
}

void unlink_reader(Input& input) noexcept {
  (input.previous != nullptr ? input.previous->next : input.storage->first_reader) = input.next;
  if (input.next != nullptr) input.next->previous = input.previous;
  --input.storage->readers;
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
void enlist(Storage& storage, std::unique_ptr<Node> node, Storage* older) noexcept {
  for (Input& input : node->inputs()) {
    if (input.storage) link_reader(input, storage);
  }
  node->older = older;
  node->newer = std::exchange(older != nullptr ? older->node->newer : oldest, &storage);
  (node->newer != nullptr ? node->newer->node->older : newest) = &storage;
  storage.node = std::move(node);
  storage.pending = true;
}

void keep_if_alive(Storage& storage, std::vector<Ref>& found) {
  if (Ref ref = Ref::if_alive(storage)) found.push_back(std::move(ref));
}

}  // namespace

LockedGraph::LockedGraph() : lock_(mutex) {}

void LockedGraph::add(Storage& storage, std::unique_ptr<Node> node) {
  node->serial = ++counter;
  enlist(storage, std::move(node), newest);
}

void LockedGraph::remove(Storage& storage) noexcept {
  const std::unique_ptr<Node> node = std::move(storage.node);
  for (Input& input : node->inputs()) {
    if (input.storage) unlink_reader(input);
  }
  (node->older != nullptr ? node->older->node->newer : oldest) = node->newer;
  (node->newer != nullptr ? node->newer->node->older : newest) = node->older;
}

void LockedGraph::interpose(Storage& original, std::int64_t first, Storage& copy,
                            std::unique_ptr<Node> node) {
  // The copy has to count as older than all the nodes that will read it.
  std::uint64_t first_serial = counter;
  for (const Input* input = original.first_reader; input != nullptr; input = input->next)
    first_serial = std::min(first_serial, input->reader->node->serial);
  move_readers(original, copy, -first);
  node->serial = first_serial - 1;
  enlist(copy, std::move(node), nullptr);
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

std::uint64_t LockedGraph::new_mark() noexcept { return ++counter; }

void LockedGraph::walk_down(const Node& top, const std::function<bool(const Ref&)>& visit) {
  const std::uint64_t mark = new_mark();
  for (std::vector<const Node*> stack = {&top}; !stack.empty();) {
    const Node* node = stack.back();
    stack.pop_back();
    for (const Input& input : node->inputs()) {
      if (!input.is_pending() || std::exchange(input.storage->node->mark, mark) == mark) continue;
      if (visit(input.storage)) stack.push_back(input.storage->node.get());
    }
  }
}

std::vector<Ref> LockedGraph::named_readers(const Storage& storage, const Footprint& part) {
  const std::uint64_t mark = new_mark();
  std::vector<Ref> named;
  std::vector<const Storage*> unnamed = {&storage};
  while (!unnamed.empty()) {
    const Input* input = unnamed.back()->first_reader;
    unnamed.pop_back();
    for (; input != nullptr; input = input->next) {
      Node& node = *input->reader->node;
      if (!input->is_pending() && !part.may_overlap(input->footprint(node.loop()))) continue;
      if (std::exchange(node.mark, mark) == mark) continue;
      if (input->reader->is_named()) keep_if_alive(*input->reader, named);
      else unnamed.push_back(input->reader);
    }
  }
  std::ranges::sort(named, {}, [](const Ref& ref) { return ref->node->serial; });
  return named;
}

std::vector<Ref> LockedGraph::named_readers(
    const std::function<std::int64_t(const Input&)>& weigh) {
  // Inputs come before their readers in the list, so one sweep sums the weights upwards. Only an
  // unnamed node passes its tally on. A shared node counts once for each path to it, so without the
  // ceiling the sums could overflow.
  constexpr std::int64_t ceiling = std::int64_t{1} << 60U;
  const std::uint64_t passes_on = new_mark();
  std::vector<Ref> named;
  for (Storage* storage = oldest; storage != nullptr; storage = storage->node->newer) {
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
  return named;
}

void LockedGraph::start(ActivePass& active) noexcept {
  active.serial = ++counter;
  active.thread = std::this_thread::get_id();
  active.next = std::exchange(active_passes, &active);
  for (const Ref& source : active.sources) ++source->readers;
}

void LockedGraph::finish(ActivePass& active) noexcept {
  ActivePass** link = &active_passes;
  while (*link != &active) link = &(*link)->next;
  *link = active.next;
  for (const Ref& source : active.sources) --source->readers;
  if (finishes != nullptr) finishes->notify_all();
}

bool LockedGraph::is_running(const Storage& storage) const noexcept {
  for (const ActivePass* active = active_passes; active != nullptr; active = active->next) {
    if (std::ranges::count(active->outputs, &storage, &Ref::get) != 0) return true;
  }
  return false;
}

void LockedGraph::wait() {
  for (const ActivePass* active = active_passes; active != nullptr; active = active->next) {
    if (active->thread != std::this_thread::get_id()) continue;
    fail<ArgumentError>("a signal handler or log sink cannot use arrays that a running pass has");
  }
  if (finishes == nullptr) finishes = new std::condition_variable;
  finishes->wait_for(lock_, std::chrono::milliseconds(20));
}

void LockedGraph::wait_for_readers(const Footprint& part) {
  const auto overlaps = [&](const Footprint& read) { return part.may_overlap(read); };
  const std::uint64_t now = counter;
  for (const ActivePass* active = active_passes; active != nullptr;) {
    if (active->serial <= now && std::ranges::any_of(active->footprints, overlaps)) {
      wait();
      active = active_passes;
    } else {
      active = active->next;
    }
  }
}

}  // namespace ndfuse::graph
