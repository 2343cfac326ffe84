// Turns pending storage into stored storage, by planning passes and launching them. Whatever needs
// an array's values comes here. Call all of these without the graph lock.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/node.hpp"
#include "graph/perishable.hpp"

namespace ndfuse::graph {

/// Stores those of `targets` that are pending. They are taken in the order given, in batches of
/// `tuning.roots_per_pass`, and the targets of one batch can share passes.
void evaluate(std::span<const Ref> targets);

/// Stores `storage` if it is pending. If not, throws if its memory has gone: see `Perishable`.
inline void evaluate(Storage& storage) {
  if (storage.pending) evaluate(std::array{Ref(storage)});
  else require_intact(storage);
}

/// A `MemoryLimitError` that has been caught.
struct Refusal {
  std::exception_ptr error;
  /// The context whose limit refused, or null if the system did. It is only compared, as it may
  /// have ended.
  const ContextState* context;

  /// Whether it came from a limit that does not hold for `other`.
  bool is_outside(const ContextState& other) const noexcept {
    return context != nullptr && !other.is_within(context);
  }
};

/// Stores those of `targets` that there is memory for, and gives the rest, each with its refusal.
std::vector<std::pair<Ref, Refusal>> evaluate_what_fits(std::span<const Ref> targets);

/// Computes `pending`, which the application cannot name, straight into `destination`. That uses
/// its node up, and leaves it with no data. Returns false, with nothing written, if:
/// - the pass would overwrite an operand before reading it;
/// - the pass would put off a cancellation for long; or
/// - `pending` has been stored meanwhile.
bool evaluate_into(Storage& pending, const Destination& destination);

/// Describes the passes that `evaluate` would run, without running them.
std::string explain(Storage& storage);

}  // namespace ndfuse::graph
