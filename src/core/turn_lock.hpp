// A lock that may be held across whole jobs, and that stays safe under cancellation and `fork`.
#pragma once

#include <cstdint>
#include <string_view>
#include <thread>

#include "core/noncopyable.hpp"

namespace ndfuse {

/// The lock of an object that threads take turns to use for a long time, such as a factorisation.
/// Unlike a mutex it cannot hang: a wait can be cancelled, and a holder that `fork` left behind
/// does not count.
class TurnLock {
 public:
  /// Holds the lock while it is alive.
  class Turn : Noncopyable {
   public:
    /// Throws if this thread has the lock already, as from a signal handler. `op` is for the
    /// message.
    Turn(TurnLock& lock, std::string_view op);
    ~Turn();

    /// Whether another thread had its turn when this process was forked, so that the object may be
    /// half changed. It stays so until `mark_repaired`.
    bool needs_repair() const noexcept { return lock_.needs_repair_; }
    void mark_repaired() const noexcept { lock_.needs_repair_ = false; }

   private:
    TurnLock& lock_;
  };

 private:
  std::thread::id holder_;
  /// The number of forks that had led to the process when `holder_` took the lock. If it differs
  /// from this process's number, the lock was taken before a fork.
  std::uint64_t generation_ = 0;
  bool needs_repair_ = false;
};

}  // namespace ndfuse
