// The error that `charge` throws. It tells the graph whose limit was reached, and so whose memory
// is worth freeing.
#pragma once

#include "core/context.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {

/// An allocation that a context's limit refused. A refusal by the system is a plain
/// `MemoryLimitError`.
struct BudgetError : MemoryLimitError {
  BudgetError(const MemoryLimitError& error, const ContextState& limiting)
      : MemoryLimitError(error), context(&limiting) {}

  /// The context whose limit it was. Never dereference it unchecked, as the error may outlive it.
  const ContextState* context;
};

}  // namespace ndfuse
