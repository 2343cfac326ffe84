#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>

#include "core/settings.hpp"
#include "ndfuse/context.hpp"

namespace ndfuse {

inline constexpr std::int64_t no_limit = std::numeric_limits<std::int64_t>::max();

/// A count of live bytes under a limit.
struct Account {
  std::atomic<std::int64_t> limit = no_limit;
  std::atomic<std::int64_t> used = 0;
  std::atomic<std::int64_t> peak = 0;
};

/// What a back end keeps for a context, such as its streams.
struct Attachment {
  Attachment() = default;
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  virtual ~Attachment() = default;
};

namespace detail {

struct ContextState : std::enable_shared_from_this<ContextState> {
  explicit ContextState(std::shared_ptr<ContextState> outer = nullptr) noexcept;
  ContextState(const ContextState&) = delete;
  ContextState& operator=(const ContextState&) = delete;
  ~ContextState();

  /// An owning pointer. The root lives for ever, so its pointers count no references.
  std::shared_ptr<ContextState> share();
  bool is_within(const ContextState& ancestor) const noexcept { return is_within(&ancestor); }
  /// `ancestor` is only compared, so it may have ended.
  bool is_within(const ContextState* ancestor) const noexcept;

  /// The nearest value from here to the root.
  std::int64_t get(Setting setting) const noexcept;
  bool is_on(Setting setting) const noexcept { return get(setting) != 0; }
  /// The least value from here to the root.
  std::int64_t least(Setting setting) const noexcept;
  /// Throws if it is a count out of range.
  void set(Setting setting, std::int64_t value);

  bool fuses() const noexcept;
  bool finishes_each_op() const noexcept;
  /// Whether each pass that a device only queues is waited for, to time it or to find its faults.
  bool waits_for_each_pass() const noexcept {
    return finishes_each_op() || is_on(Setting::profiling);
  }
  int thread_cap() const noexcept { return static_cast<int>(least(Setting::max_threads)); }
  Device default_device() const noexcept;

  /// Throws if no such device can exist.
  Account& account(Device device);
  /// The accounts that limit memory on `device`: its own, and that of all devices of its kind.
  std::array<const Account*, 2> accounts(Device device) {
    return {&account(device), device.kind == DeviceKind::cpu ? &host : &all_gpus};
  }

  /// Whether this context or an ancestor has a switch on or a cancellation to deliver.
  bool is_watched() const noexcept;
  /// Call it after changing either of those.
  void refresh_watch() noexcept;

  /// Null for the root.
  const std::shared_ptr<ContextState> parent;

  Account host;
  Account all_gpus;
  std::array<Account, most_gpus> gpus;
  std::atomic<std::int64_t> each_gpu_limit = no_limit;

  /// The threads that its running passes have taken.
  std::atomic<int> busy_threads = 0;
  std::atomic<std::uint64_t> cancels_requested = 0;
  std::atomic<std::uint64_t> cancels_delivered = 0;

  /// Bytes of its and its descendants' storage that only pending nodes keep alive, and the level at
  /// which the graph next looks into that.
  std::atomic<std::int64_t> orphan_bytes = 0;
  std::atomic<std::int64_t> orphan_watermark = 0;

  /// Under the profiler's lock.
  Profile profile;
  /// Owned, and set once.
  std::atomic<Attachment*> gpu_state = nullptr;

 private:
  static constexpr std::int64_t inherited = -1;

  std::array<std::atomic<std::int64_t>, settings.size()> values_;
  std::atomic<bool> watches_ = false;
};

struct ContextAccess {
  static const std::shared_ptr<ContextState>& state(const Context& context) noexcept {
    return context.state_;
  }
  static Context handle(ContextState& state) { return Context(state.share()); }
};

/// How many contexts watch. While it is 0, the switches cost one load.
extern constinit std::atomic<int> watching_contexts [[gnu::visibility("hidden")]];

}  // namespace detail

using detail::ContextState;

ContextState& root_context();
/// The context that this thread has selected.
ContextState& this_context();

inline bool anyone_watches() noexcept {
  return detail::watching_contexts.load(std::memory_order_relaxed) != 0;
}

/// Whether this thread's calls have to take the path that logs, checks and records.
inline bool is_watched() { return anyone_watches() && this_context().is_watched(); }

}  // namespace ndfuse
