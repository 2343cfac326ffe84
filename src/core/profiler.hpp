// Records passes, scopes and the use of memory while the setting `profiling` is on. Each record
// goes to the context given and to each of its ancestors, if they are profiling.
#pragma once

#include <memory>
#include <string>

#include "core/context.hpp"

namespace ndfuse::profiler {

/// The names of nested `ProfileScope`s, outermost first, such as "train/forward".
using ScopePath = std::shared_ptr<const std::string>;

/// The path of this thread's innermost scope. Null outside any scope.
ScopePath this_scope() noexcept;
/// The path that a scope called `name` would have inside this thread's innermost scope.
ScopePath nested_scope(std::string_view name);
/// Makes `scope` this thread's innermost, and gives the one that was.
const ScopePath* exchange_scope(const ScopePath* scope) noexcept;
/// Adds a scope that ends now to the profile of this thread's context.
void record_scope(const ScopePath& scope, double start) noexcept;

/// Seconds of the monotonic clock.
double now() noexcept;

/// From `start` until now, on this thread.
ProfileSpan span_since(double start, const ScopePath& scope);

void record(ContextState& context, const ProfilePass& pass) noexcept;
void sample_memory(ContextState& context, Device device) noexcept;

}  // namespace ndfuse::profiler
