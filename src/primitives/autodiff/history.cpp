// A storage gets its `History` when it is first traced or saved, and keeps it. What has ended is
// cleared out of it when it is next looked at, so that closing a tape need visit nothing.
#include "primitives/autodiff/history.hpp"

#include <mutex>

#include "graph/snapshot.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/manipulation.hpp"
#include "primitives/autodiff/tape.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse::autodiff {

struct Saved::Slot {
  explicit Slot(Array x) noexcept : value(std::move(x)) {}

  Array get() {
    const std::scoped_lock lock(mutex);
    return value;
  }
  void set(Array x) {
    const std::scoped_lock lock(mutex);
    std::swap(value, x);
  }

  std::mutex mutex;
  Array value;
};

namespace {

/// A copy of `x` that repeats no element which `x` only broadcasts.
Array compact_copy(const Array& x) {
  Layout distinct = layout_of(x);
  for (std::size_t axis = 0; axis < distinct.rank(); ++axis) {
    if (distinct.strides[axis] == 0)
      distinct.shape[axis] = std::min<std::int64_t>(x.shape(axis), 1);
  }
  if (distinct.shape == x.shape()) return cast_copy(x, x.dtype());
  return broadcast_to(cast_copy(view_of(x, std::move(distinct)), x.dtype()), x.shape());
}

/// Nothing is computed or freed under its lock.
struct History final : graph::WriteObserver {
  /// The copies are pending, so the write that follows computes only those that it would disturb.
  void before_write(graph::Storage& storage) override {
    std::vector<std::shared_ptr<Saved::Slot>> slots;
    std::optional<Saved> dropped;
    {
      const std::scoped_lock lock(mutex);
      for (const auto& weak : saved) {
        if (auto slot = weak.lock()) slots.push_back(std::move(slot));
      }
      dropped.swap(original);
    }
    std::int64_t total = 0;
    for (const auto& slot : slots) {
      const Array x = slot->get();
      total += std::min(distinct_size(x.shape(), x.strides()), storage.size);
    }
    std::optional<Array> whole;
    for (const auto& slot : slots) {
      const Array x = slot->get();
      if (&storage_of(x) != &storage) continue;
      if (!whole && total > storage.size)
        whole = cast_copy(view_of(x, {{storage.size}, {1}}), x.dtype());
      slot->set(whole ? view_of(*whole, layout_of(x)) : compact_copy(x));
    }
    const std::scoped_lock lock(mutex);
    saved.clear();
    storage.is_observed = false;
  }

  std::mutex mutex;
  std::vector<std::pair<std::weak_ptr<Tape>, int>> links;
  std::vector<std::weak_ptr<Saved::Slot>> saved;
  /// Set while the storage is a mirror.
  std::optional<Saved> original;
};

History* existing_history(const graph::Storage& storage) noexcept {
  return static_cast<History*>(storage.observer.load(std::memory_order_acquire));
}

History& history_of(graph::Storage& storage) {
  if (History* const known = existing_history(storage)) return *known;
  auto made = std::make_unique<History>();
  graph::WriteObserver* other = nullptr;
  return storage.observer.compare_exchange_strong(other, made.get()) ? *made.release()
                                                                     : *existing_history(storage);
}

std::vector<Link> open_links(graph::Storage& storage) {
  if (!storage.may_be_traced || thread_state().is_untraced) return {};
  History& history = history_of(storage);
  std::vector<Link> links;
  std::vector<Link> closed;
  const std::scoped_lock lock(history.mutex);
  std::erase_if(history.links, [&](const auto& link) {
    std::shared_ptr<Tape> tape = link.first.lock();
    const bool is_open = tape && tape->is_open();
    if (tape) (is_open ? links : closed).push_back({std::move(tape), link.second});
    return !is_open;
  });
  storage.may_be_traced = !links.empty();
  return links;
}

}  // namespace

bool has_open_tape(graph::Storage& storage) { return !open_links(storage).empty(); }

std::vector<Link> links_of(const Array& x) { return open_links(storage_of(x)); }

void add_link(const Array& x, const Link& link) {
  History& history = history_of(storage_of(x));
  const std::scoped_lock lock(history.mutex);
  history.links.emplace_back(link.tape, link.variable);
  storage_of(x).may_be_traced = true;
}

void fail_to_leave(std::string_view op) {
  fail<GradientError>(op, ": a gradient is being taken through this array, and this step has ",
                      "none; keep to functions that return arrays and have a gradient, pass the ",
                      "array through stop_gradient first, or give the step a rule with custom_vjp");
}

Saved::Saved(const Array& x) : slot_(std::make_shared<Slot>(x)) {
  graph::Storage& storage = storage_of(x);
  if (storage.blocks) return;
  // Another library can write exposed storage unseen.
  if (storage.is_exposed()) {
    const Array copied = compact_copy(x);
    evaluated_data(copied);
    slot_->set(copied);
    return;
  }
  if (storage.pending && thread_state().compound_reads_exposed &&
      !graph::sources_of(storage, &graph::Storage::is_exposed).empty())
    graph::stop_reading_exposed(storage);
  History& history = history_of(storage);
  const std::scoped_lock lock(history.mutex);
  auto& saved = history.saved;
  if (saved.size() == saved.capacity()) {
    std::erase_if(saved, [](const auto& slot) { return slot.expired(); });
    saved.reserve(2 * saved.size());
  }
  saved.push_back(slot_);
  storage.is_observed = true;
}

Array Saved::operator*() const {
  Array x = slot_->get();
  if (is_traced(x)) return x;
  Array original = original_of(x);
  return is_traced(original) ? x : original;
}

void preserve_saved(const Array& x) {
  graph::Storage& storage = storage_of(x);
  if (storage.is_observed) history_of(storage).before_write(storage);
}

Array mirror_of(const Array& x) {
  const Untraced scope;
  const Array source = original_of(x);
  Array copied = compound([&] { return cast_copy(source, x.dtype()); });
  const Dims axes = long_axes(x.shape(), axis_range(0, x.shape().size()));
  if (!copied.is_pending() || storage_of(source).is_exposed() || storage_of(source).blocks ||
      select(source.strides(), axes) != select(copied.strides(), axes))
    return copied;
  history_of(storage_of(copied)).original.emplace(source);
  storage_of(copied).is_observed = true;
  return copied;
}

Array original_of(const Array& x) {
  History* const history = existing_history(storage_of(x));
  if (history == nullptr) return x;
  std::unique_lock lock(history->mutex);
  const std::optional<Saved> original = history->original;
  lock.unlock();
  if (!original) return x;
  const Array source = untraced([&] { return **original; });
  return view_of(source, {x.shape(), x.strides(), layout_of(x).offset + layout_of(source).offset});
}

}  // namespace ndfuse::autodiff
