// The state behind a public `Context`: its settings, its accounts of memory and threads, and its
// cancellations. Contexts form a tree, whose *root* is the environment. Every call runs under the
// context that its thread has selected.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "core/account.hpp"
#include "core/fork.hpp"
#include "core/noncopyable.hpp"
#include "core/settings.hpp"
#include "ndfuse/context.hpp"

namespace ndfuse {

/// What a back end keeps for a context, such as its streams.
struct Attachment : Noncopyable {
  virtual ~Attachment() = default;
};

namespace detail {

struct ContextState : std::enable_shared_from_this<ContextState>, Noncopyable {
  explicit ContextState(std::shared_ptr<ContextState> outer = nullptr) noexcept;
  ~ContextState();

  /// An owning pointer to this context. The root is never destroyed, so pointers to it count no
  /// references.
  std::shared_ptr<ContextState> share() {
    return parent ? shared_from_this() : std::shared_ptr<ContextState>(parent, this);
  }
  /// Whether this context is `ancestor`, or descends from it.
  bool is_within(const ContextState& ancestor) const noexcept { return is_within(&ancestor); }
  /// `ancestor` is never dereferenced, so it may have been destroyed.
  bool is_within(const ContextState* ancestor) const noexcept;

  /// This context's own value, or else that of its nearest ancestor that has one.
  std::int64_t get(Setting setting) const noexcept {
    for (const ContextState* context = this;; context = context->parent.get()) {
      const std::int64_t own = context->values_[index_of(setting)];
      if (own != inherited) return own;
    }
  }
  bool is_on(Setting setting) const noexcept { return get(setting) != 0; }
  /// The least value in this context and its ancestors. It is for caps, which a child cannot raise.
  std::int64_t least(Setting setting) const noexcept;
  /// Throws if the setting is a count, and `value` is out of its range.
  void set(Setting setting, std::int64_t value);

  /// Whether results may stay pending, and so fuse with later ops.
  bool fuses() const noexcept;
  /// Whether `debug` or `stop_at_non_finite` has each op computed before its call returns.
  bool finishes_each_op() const noexcept;
  /// Whether each pass that a device only queues is waited for, to time it or to find its faults.
  bool waits_for_each_pass() const noexcept {
    return finishes_each_op() || is_on(Setting::profiling);
  }
  int thread_cap() const noexcept { return static_cast<int>(least(Setting::max_threads)); }
  Device default_device() const noexcept {
    const auto number = static_cast<int>(get(Setting::default_device));
    return number == 0 ? Device{} : Device{DeviceKind::cuda, number - 1};
  }

  /// Throws if no such device can exist.
  Account& account(Device device);
  /// The accounts that limit memory on `device`: its own, and that of all devices of its kind.
  std::array<const Account*, 2> accounts(Device device) {
    return {&account(device), device.kind == DeviceKind::cpu ? &host : &all_gpus};
  }

  /// Whether this context or an ancestor *watches*: it has a switch on (see `Setting`), or a
  /// cancellation to deliver.
  bool is_watched() const noexcept;
  /// Works out again whether this context watches. Call it after changing a switch or a count of
  /// cancellations.
  void refresh_watch() noexcept;

  /// Null for the root.
  const std::shared_ptr<ContextState> parent;

  std::array<Account::Credit, shard_count> host_credits;
  Account host = Account(host_credits);
  /// A GPU's bytes are counted twice: here, and in that GPU's entry of `gpus`.
  Account all_gpus;
  std::array<Account, most_gpus> gpus;
  /// The limit that `limit_each_gpu` last gave to every entry of `gpus`.
  std::atomic<std::int64_t> each_gpu_limit = no_limit;

  /// The threads that are leased to running passes and jobs, its descendants' included. The root
  /// keeps no count.
  std::atomic<int> busy_threads = 0;
  /// `cancel` adds to the first count. A call that throws `CancelledError` *delivers* the
  /// cancellation, by raising the second count to match.
  std::atomic<std::uint64_t> cancels_requested = 0;
  std::atomic<std::uint64_t> cancels_delivered = 0;

  /// The bytes of orphans (storage that only pending nodes keep alive) in this context and its
  /// descendants.
  alignas(cache_line) std::atomic<std::int64_t> orphan_bytes = 0;
  /// The lowest that `orphan_bytes` has been since `graph::release_orphans` last searched the
  /// graph. Growth beyond it decides when the next search is due.
  std::atomic<std::int64_t> orphan_watermark = 0;

  /// Guarded by the profiler's mutex.
  Profile profile;
  /// What the CUDA back end keeps for this context. It is set once, and the context deletes it.
  std::atomic<Attachment*> gpu_state = nullptr;

 private:
  /// Stands in `values_` for a setting that is taken from the parent.
  static constexpr std::int64_t inherited = -1;

  alignas(cache_line) std::array<std::atomic<std::int64_t>, settings.size()> values_;
  std::atomic<bool> watches_ = false;
};

/// Converts between a public `Context` and its private state.
struct ContextAccess {
  static const std::shared_ptr<ContextState>& state(const Context& context) noexcept {
    return context.state_;
  }
  static Context handle(ContextState& state) { return Context(state.share()); }
};

/// How many contexts watch. While none does, a call tests all the switches with one load.
extern constinit std::atomic<int> watching_contexts [[gnu::visibility("hidden")]];

/// Never destroyed: arrays with static lifetime may be freed after every other static.
[[gnu::visibility("hidden")]] extern constinit Lazy<ContextState> root;
ContextState& make_root();

}  // namespace detail

using detail::ContextState;

inline ContextState& root_context() {
  ContextState* const made = detail::root.if_made();
  return made != nullptr ? *made : detail::make_root();
}
/// The context that this thread has selected.
inline ContextState& this_context() {
  ContextState* const selected = thread_state().context;
  return selected != nullptr ? *selected : root_context();
}

inline bool anyone_watches() noexcept {
  return detail::watching_contexts.load(std::memory_order_relaxed) != 0;
}

/// Whether this thread's calls have to take the path that logs, checks and records.
inline bool is_watched() { return anyone_watches() && this_context().is_watched(); }

}  // namespace ndfuse
