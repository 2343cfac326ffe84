// Control over when pending arrays (those recorded but not yet computed) are computed.

#pragma once

#include <array>
#include <concepts>
#include <span>
#include <string>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Computes the pending arrays now, sharing passes among them, and waits for their devices. No
/// program needs this for correct results; use it for timing, or to get several results from one
/// pass. Throws `MemoryLimitError` if a result does not fit the budget.
NDFUSE_API void eval(std::span<const Array> arrays);

/// Computes the listed arrays now, sharing passes among them: `eval(low, high)`.
template <std::derived_from<Array>... Arrays>
void eval(const Arrays&... arrays) {
  eval(std::span<const Array>(std::array<Array, sizeof...(Arrays)>{arrays...}));
}

/// Returns a description of the passes that would compute `x`, and of why fusion stops where it
/// does. It computes nothing. The text is for people, and its form may change.
NDFUSE_API std::string explain(const Array& x);

/// A scope in which this thread's ops on exposed storage stay pending and fuse. Exposed storage is
/// memory that others can write, such as a wrapped pointer or a mapped file; ops normally read it
/// before they return. The caller promises not to write it from outside until the scope ends.
class NDFUSE_API Deferred {
 public:
  /// Begins the scope on this thread. Scopes may nest.
  [[nodiscard]] Deferred();
  Deferred(const Deferred&) = delete;
  Deferred& operator=(const Deferred&) = delete;
  /// Ends the scope. The outermost scope computes the results that still read exposed storage, so
  /// it can throw `MemoryLimitError` or `CancelledError`, though never while another exception
  /// unwinds. A result that it could not compute keeps a copy of its inputs. If there is no room
  /// for that copy, reading the result throws.
  ~Deferred() noexcept(false);

 private:
  int exceptions_at_entry_;
};

}  // namespace ndfuse
