// What keeps a forked child able to compute. A child has only the thread that forked, so it must
// inherit no lock or half-made state of another thread.
#pragma once

#include <atomic>
#include <mutex>

#include "core/noncopyable.hpp"

namespace ndfuse {

/// Has `fork` take `mutex`, so that a child never inherits it locked, and run `in_child` in the
/// child. Call it during static initialisation: the result is there to initialise a static. Code
/// that holds several such mutexes must take them in the order of these calls.
bool hold_across_fork(std::mutex& mutex, void (*in_child)() = nullptr) noexcept;

/// Marks work whose state a child could not repair, such as a call into another library. `fork`
/// waits until no other thread holds a barrier, and meanwhile no thread can make a new one.
///
/// A barrier's holder must not wait for another thread or call the application, since either may be
/// the one that forks. A thread must not make a barrier while it holds a mutex of
/// `hold_across_fork`.
class ForkBarrier : Noncopyable {
 public:
  ForkBarrier() noexcept;
  ~ForkBarrier();
};

/// Waits as `fork` does, and lets no other thread make a barrier again. It is for the end of the
/// process, before a library frees what its calls use.
void stop_other_threads_at_barriers() noexcept;
/// Whether this thread has stopped the others at the barriers, by the function above or in `fork`.
bool are_other_threads_stopped() noexcept;

/// Marks the loading of a shared library. The thread must hold a `ForkBarrier`.
///
/// A library may register fork handlers as it loads. Before glibc 2.36, registering waits for any
/// `fork` that has begun, which would be a deadlock. So `fork` gives up waiting for a load after 10
/// seconds.
class LibraryLoad : Noncopyable {
 public:
  LibraryLoad() noexcept;
  ~LibraryLoad();

  /// Whether this process comes from a `fork` that gave up waiting for a load. If so, it cannot
  /// load any library.
  static bool was_cut_short() noexcept;
  /// Whether this process comes from a `fork` that began during a load, and so may not have run the
  /// handlers of that library. The library then counts on threads that are gone.
  static bool missed_its_handlers() noexcept;
};

/// An object that is made at first use and never destroyed. Unlike a function's static variable, it
/// is never left half made in a forked child.
template <class T>
class Lazy {
 public:
  /// `make` gives a pointer to the object. If it throws, the next call tries again.
  template <class Make>
  T* get(const Make& make) {
    if (T* const made = if_made()) [[likely]]
      return made;
    const ForkBarrier barrier;
    const std::scoped_lock lock(making_);
    if (if_made() == nullptr) made_.store(make(), std::memory_order_release);
    return if_made();
  }
  T* if_made() const noexcept { return made_.load(std::memory_order_acquire); }

 private:
  std::atomic<T*> made_ = nullptr;
  std::mutex making_;
};

}  // namespace ndfuse
