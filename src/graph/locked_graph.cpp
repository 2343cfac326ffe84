#include "graph/locked_graph.hpp"

#include <algorithm>
#include <condition_variable>

#include "core/fork.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::graph {
namespace {

constinit std::mutex mutex;
constinit Storage* oldest = nullptr;
constinit Storage* newest = nullptr;
constinit Flight* flights = nullptr;
constinit std::uint64_t counter = 0;
/// Never destroyed, and made afresh in a forked child, where its waiters are gone.
constinit std::condition_variable* landings = nullptr;

/// The passes of the parent's other threads will never land here. Their outputs are still pending.
void forget_flights() {
  for (Flight** link = &flights; *link != nullptr;) {
    if ((*link)->thread == std::this_thread::get_id()) link = &(*link)->next;
    else *link = (*link)->next;
  }
  landings = nullptr;
}

[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex, forget_flights);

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

void move_readers(Storage& from, Storage& to, std::int64_t shift) noexcept {
  while (Input* input = from.first_reader) {
    unlink_reader(*input);
    input->storage = Ref(to);
    input->map.offset += shift;
    link_reader(*input, *input->reader);
  }
}

/// Puts `storage` into the list of pending storage, after `older`.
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

Registry::Registry() : lock_(mutex) {}

void Registry::add(Storage& storage, std::unique_ptr<Node> node) {
  node->serial = ++counter;
  enlist(storage, std::move(node), newest);
}

void Registry::remove(Storage& storage) noexcept {
  const std::unique_ptr<Node> node = std::move(storage.node);
  for (Input& input : node->inputs()) {
    if (input.storage) unlink_reader(input);
  }
  (node->older != nullptr ? node->older->node->newer : oldest) = node->newer;
  (node->newer != nullptr ? node->newer->node->older : newest) = node->older;
}

void Registry::interpose(Storage& original, std::int64_t first, Storage& copy,
                         std::unique_ptr<Node> node) {
  std::uint64_t first_serial = counter;
  for (const Input* input = original.first_reader; input != nullptr; input = input->next)
    first_serial = std::min(first_serial, input->reader->node->serial);
  move_readers(original, copy, -first);
  node->serial = first_serial - 1;
  enlist(copy, std::move(node), nullptr);
}

void Registry::bypass(Storage& copy) noexcept {
  if (!copy.pending || copy.node->failure) return;
  const Input& original = copy.node->slots[0];
  move_readers(copy, *original.storage, original.map.offset);
}

void Registry::abandon(Storage& storage, const std::exception_ptr& failure) {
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

std::uint64_t Registry::new_mark() noexcept { return ++counter; }

void Registry::walk_down(const Node& top, const std::function<bool(const Ref&)>& visit) {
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

std::vector<Ref> Registry::named_readers(const Storage& storage, const Footprint& part) {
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

std::vector<Ref> Registry::named_readers(const std::function<std::int64_t(const Input&)>& weigh) {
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

void Registry::launch(Flight& flight) noexcept {
  flight.serial = ++counter;
  flight.thread = std::this_thread::get_id();
  flight.next = std::exchange(flights, &flight);
  for (const Ref& source : flight.sources) ++source->readers;
}

void Registry::land(Flight& flight) noexcept {
  Flight** link = &flights;
  while (*link != &flight) link = &(*link)->next;
  *link = flight.next;
  for (const Ref& source : flight.sources) --source->readers;
  if (landings != nullptr) landings->notify_all();
}

bool Registry::is_running(const Storage& storage) const noexcept {
  for (const Flight* flight = flights; flight != nullptr; flight = flight->next) {
    if (std::ranges::count(flight->outputs, &storage, &Ref::get) != 0) return true;
  }
  return false;
}

void Registry::wait() {
  for (const Flight* flight = flights; flight != nullptr; flight = flight->next) {
    if (flight->thread != std::this_thread::get_id()) continue;
    fail<ArgumentError>("a signal handler or log sink cannot use arrays that a running pass has");
  }
  if (landings == nullptr) landings = new std::condition_variable;
  landings->wait_for(lock_, std::chrono::milliseconds(20));
}

void Registry::wait_for_readers(const Footprint& part) {
  const auto overlaps = [&](const Footprint& read) { return part.may_overlap(read); };
  const std::uint64_t now = counter;
  for (const Flight* flight = flights; flight != nullptr;) {
    if (flight->serial <= now && std::ranges::any_of(flight->footprints, overlaps)) {
      wait();
      flight = flights;
    } else {
      flight = flight->next;
    }
  }
}

}  // namespace ndfuse::graph
