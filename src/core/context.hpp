#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>

#include "ndfuse/context.hpp"

namespace ndfuse {

inline constexpr std::int64_t no_limit = std::numeric_limits<std::int64_t>::max();

/// A count of live bytes under a limit.
struct Account {
  std::atomic<std::int64_t> limit = no_limit;
  std::atomic<std::int64_t> used = 0;
  std::atomic<std::int64_t> peak = 0;
};

namespace detail {

struct ContextState : std::enable_shared_from_this<ContextState> {
  static constexpr int inherited = -1;

  /// Null for the root.
  std::shared_ptr<ContextState> parent;
  Account host;
  std::atomic<int> fusion = inherited;
  std::atomic<int> max_threads = inherited;

  /// Bytes of this context's storage that only pending nodes keep alive, and the level at which the
  /// graph next looks into that.
  std::atomic<std::int64_t> orphan_bytes = 0;
  std::atomic<std::int64_t> orphan_watermark = 0;

  /// An owning pointer. The root lives for ever, so its pointers count no references.
  std::shared_ptr<ContextState> share();
  bool fuses() const noexcept;
  /// The least cap from here to the root.
  int thread_cap() const noexcept;
};

struct ContextAccess {
  static const std::shared_ptr<ContextState>& state(const Context& context) noexcept {
    return context.state_;
  }
  static Context handle(ContextState& state) { return Context(state.share()); }
};

}  // namespace detail

using detail::ContextState;

ContextState& root_context();
/// The context that this thread has selected.
ContextState& this_context();

}  // namespace ndfuse
