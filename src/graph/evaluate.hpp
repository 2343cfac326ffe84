#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/node.hpp"
#include "graph/perishable.hpp"

namespace ndfuse::graph {

/// Stores these, a few at a time in the order given, sharing passes among those.
void evaluate(std::span<const Ref> targets);

inline void evaluate(Storage& storage) {
  if (storage.pending) evaluate(std::array{Ref(storage)});
  else require_intact(storage);
}

/// A `MemoryLimitError` that has been caught.
struct Refusal {
  std::exception_ptr error;
  /// Whose limit it was, or null if the system refused. Only to compare.
  const ContextState* context;

  /// Whether it came from a limit that does not hold for `other`.
  bool is_outside(const ContextState& other) const noexcept {
    return context != nullptr && !other.is_within(context);
  }
};

/// Stores those of `targets` that there is memory for, and gives the rest, each with its refusal.
std::vector<std::pair<Ref, Refusal>> evaluate_what_fits(std::span<const Ref> targets);

/// Computes a node that no array names straight into stored memory. That uses the node up. It
/// returns false, with nothing written, if that would clobber an operand or put off a cancellation
/// for long, or if the node has been stored meanwhile.
bool evaluate_into(Storage& pending, const Destination& destination);

/// The passes that `evaluate` would run.
std::string explain(Storage& storage);

}  // namespace ndfuse::graph
