// The list of leak records, which has a lock of its own, and the reports that are made from it.
#include "graph/leaks.hpp"

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>

#include "core/fork.hpp"
#include "core/stack.hpp"
#include "core/text.hpp"

namespace ndfuse::graph {
namespace {

constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
constinit LeakRecord* newest = nullptr;

/// `live` as text. Storage of one dtype, shape and device that was made in one place is shown once.
std::string report(const std::vector<LiveStorage>& live) {
  if (live.empty()) return "";
  struct Group {
    const LiveStorage* first = nullptr;
    std::int64_t count = 0;
    std::int64_t bytes = 0;
  };
  std::map<std::string, std::size_t> numbers;
  std::vector<Group> groups;
  std::int64_t total = 0;
  for (const LiveStorage& storage : live) {
    const std::string key = text(storage.dtype, storage.shape, storage.device, storage.stack);
    const auto [found, is_new] = numbers.try_emplace(key, groups.size());
    if (is_new) groups.push_back({.first = &storage});
    ++groups[found->second].count;
    groups[found->second].bytes += storage.bytes;
    total += storage.bytes;
  }
  std::ranges::stable_sort(groups, std::greater(), &Group::bytes);
  std::string lines = text("live storage: ", live.size(), ", of ", total, " bytes in all");
  for (const auto& [first, count, bytes] : groups) {
    lines += text("\n  ", bytes, " bytes in ", count, " x ", first->dtype, ' ', first->shape,
                  " on ", first->device, ", made by");
    for (std::string_view rest = first->stack; !rest.empty();) {
      const std::size_t end = std::min(rest.find('\n'), rest.size() - 1) + 1;
      lines += text("\n    ", rest.substr(0, rest[end - 1] == '\n' ? end - 1 : end));
      rest.remove_prefix(end);
    }
  }
  return lines;
}

// This runs after the application's static arrays have been destroyed. The state of its log sink
// may have been too, so the report goes to stderr.
[[gnu::destructor]] void report_at_exit() {
  const std::string left = report(LeakRecord::list(nullptr));
  if (!left.empty()) (void)std::fprintf(stderr, "ndfuse: at exit, %s\n", left.c_str());
}

}  // namespace

LeakRecord::LeakRecord(const Storage& storage, Shape shape)
    : storage_(storage), shape_(std::move(shape)), stack_(describe_stack()) {
  const std::scoped_lock lock(mutex);
  next_ = std::exchange(newest, this);
  if (next_ != nullptr) next_->previous_ = this;
}

LeakRecord::~LeakRecord() {
  const std::scoped_lock lock(mutex);
  (previous_ != nullptr ? previous_->next_ : newest) = next_;
  if (next_ != nullptr) next_->previous_ = previous_;
}

std::vector<LiveStorage> LeakRecord::list(const ContextState* within) {
  std::vector<LiveStorage> live;
  const std::scoped_lock lock(mutex);
  for (const LeakRecord* record = newest; record != nullptr; record = record->next_) {
    const Storage& storage = record->storage_;
    const bool pending = storage.pending;
    if (within != nullptr && !storage.context->is_within(*within)) continue;
    if (pending && !storage.is_named()) continue;
    live.push_back({.bytes = pending || storage.data == nullptr ? 0 : storage.bytes(),
                    .dtype = storage.dtype,
                    .shape = record->shape_,
                    .device = storage.device,
                    .stack = record->stack_});
  }
  std::ranges::stable_sort(live, std::greater(), &LiveStorage::bytes);
  return live;
}

void track_if_wanted(Storage& storage, const Shape& shape) {
  if (!storage.context->is_on(Setting::detect_leaks)) return;
  storage.leak_record = std::make_unique<LeakRecord>(storage, shape);
}

}  // namespace ndfuse::graph

namespace ndfuse {

std::vector<LiveStorage> Context::live_storage() const {
  return graph::LeakRecord::list(state_.get());
}

std::string Context::leak_report() const { return graph::report(live_storage()); }

}  // namespace ndfuse
