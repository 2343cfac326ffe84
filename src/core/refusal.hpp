#pragma once

#include "core/context.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {

/// What a context's limit refused.
struct BudgetError : MemoryLimitError {
  BudgetError(const MemoryLimitError& error, const ContextState& limiting)
      : MemoryLimitError(error), context(&limiting) {}

  /// Only to compare, as the error may outlive it.
  const ContextState* context;
};

}  // namespace ndfuse
