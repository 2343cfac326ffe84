#pragma once

#include <array>
#include <concepts>
#include <span>
#include <string>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Computes the pending arrays now, sharing passes among them, and waits for their devices. No
/// program needs this to be right.
NDFUSE_API void eval(std::span<const Array> arrays);

template <std::derived_from<Array>... Arrays>
void eval(const Arrays&... arrays) {
  eval(std::span<const Array>(std::array<Array, sizeof...(Arrays)>{arrays...}));
}

/// The passes that would compute `x`, and why fusion stops where it does. It computes nothing.
/// The text is for people, and its form may change.
NDFUSE_API std::string explain(const Array& x);

/// While one is alive on this thread, ops that read exposed storage stay pending and fuse. The
/// caller promises not to write that storage from outside until the scope ends.
class NDFUSE_API Deferred {
 public:
  Deferred();
  Deferred(const Deferred&) = delete;
  Deferred& operator=(const Deferred&) = delete;
  /// The outermost scope computes what still reads exposed storage, so it can throw
  /// `MemoryLimitError` or `CancelledError`, though never while another exception unwinds. What it
  /// could not compute then keeps a copy of its inputs, or with no room for that, throws when read.
  ~Deferred() noexcept(false);

 private:
  int exceptions_at_entry_;
};

}  // namespace ndfuse
