// Lets `checkpoint` call a function a second time with the same random numbers.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/noncopyable.hpp"

namespace ndfuse::random {

/// While it is alive, it notes the position and seed of each draw on this thread, or repeats noted
/// ones.
class Replay : Noncopyable {
 public:
  using Positions = std::vector<std::uint64_t>;

  explicit Replay(Positions& noted) noexcept : noted_(&noted) {}
  explicit Replay(std::span<const std::uint64_t> repeated) noexcept : repeated_(repeated) {}
  ~Replay() { innermost = outer_; }

  /// The first of `count` positions for a draw. It advances `position` unless it is repeated.
  static std::uint64_t reserve(std::atomic<std::uint64_t>& position, std::uint64_t count) {
    return reserve(innermost, position, count);
  }

  /// The seed for a draw: `seed`, unless the draw is repeated.
  static std::uint64_t seed_for(std::uint64_t seed) {
    std::atomic<std::uint64_t> fixed = seed;
    return reserve(fixed, 0);
  }

  /// Whether this thread is in a second call, which should not repeat a side effect.
  static bool is_repeating() noexcept {
    for (const Replay* scope = innermost; scope != nullptr; scope = scope->outer_) {
      if (scope->noted_ == nullptr) return true;
    }
    return false;
  }

 private:
  static std::uint64_t reserve(Replay* scope, std::atomic<std::uint64_t>& position,
                               std::uint64_t count) {
    if (scope != nullptr && scope->noted_ != nullptr)
      return scope->noted_->emplace_back(reserve(scope->outer_, position, count));
    if (scope == nullptr || scope->repeated_.empty()) return position.fetch_add(count);
    return std::exchange(scope->repeated_, scope->repeated_.subspan(1)).front();
  }

  static inline constinit thread_local Replay* innermost = nullptr;

  Replay* outer_ = std::exchange(innermost, this);
  Positions* noted_ = nullptr;
  std::span<const std::uint64_t> repeated_;
};

}  // namespace ndfuse::random
