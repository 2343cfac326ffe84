#pragma once

#include <atomic>
#include <mutex>

// What keeps a forked child able to compute. A child has only the thread that forked, so it must
// inherit no lock or half-made state of another.
namespace ndfuse {

/// Has `fork` take `mutex`, so that a child never inherits it locked, and run `in_child` there.
/// Call it during static initialisation. No code may hold two such mutexes at once.
bool hold_across_fork(std::mutex& mutex, void (*in_child)() = nullptr) noexcept;

/// `fork` waits until no other thread has one of these, and meanwhile no thread gets a new one. It
/// is for work whose state a child could not repair, such as a call into another library.
///
/// Its holder must not wait for another thread or call the application, since either may be the
/// one that forks. Nor may it be made while a mutex of `hold_across_fork` is held.
class ForkBarrier {
 public:
  ForkBarrier() noexcept;
  ForkBarrier(const ForkBarrier&) = delete;
  ForkBarrier& operator=(const ForkBarrier&) = delete;
  ~ForkBarrier();
};

/// Waits as `fork` does, and lets no other thread make a barrier again. It is for the end of the
/// process, before a library frees what its calls use.
void stop_other_threads_at_barriers() noexcept;
/// Whether this thread has done that, or is in a `fork` that has.
bool are_other_threads_stopped() noexcept;

/// Lives, within a barrier, while a library is being loaded.
///
/// A library may register fork handlers as it loads. Before glibc 2.36 that waits for a `fork` that
/// has begun, so `fork` gives up waiting for a load after some seconds.
class LibraryLoad {
 public:
  LibraryLoad() noexcept;
  LibraryLoad(const LibraryLoad&) = delete;
  LibraryLoad& operator=(const LibraryLoad&) = delete;
  ~LibraryLoad();

  /// Whether this process comes from a `fork` that gave up. It cannot load a library then.
  static bool was_cut_short() noexcept;
  /// Whether it comes from a `fork` that began during a load, and so may not have run the handlers
  /// of that library. The library then counts on threads that are gone.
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
