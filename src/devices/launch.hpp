// Hands a program or a job to its back end. All of them pass through here, so this is where they
// are profiled, logged, made cancellable and waited for.
#pragma once

#include "core/profiler.hpp"
#include "devices/backends.hpp"

namespace ndfuse::devices {

/// What `launch` needs to know of a program or a job, beyond the work itself.
struct LaunchOptions {
  Device device;
  /// Whether it writes to arrays that the application has. It is then not interrupted once it has
  /// started, so as not to leave them half changed.
  bool in_place = false;
  /// Whether another library can write its memory, so that it must finish before `launch` returns.
  bool touches_exposed = false;
  /// The profiler's scope in which its result was recorded.
  profiler::ScopePath scope = nullptr;
};

/// The context whose settings hold for work that this thread does on arrays of `owner`. That is the
/// context that the thread has selected, or outside any context's scope, `owner` itself.
ContextState& governor_for(ContextState& owner);

/// Runs a `Program` or a `Job`, whose scratch memory `owner` pays for.
template <class Work>
void launch(const Work& work, ContextState& owner, const LaunchOptions& options);

}  // namespace ndfuse::devices
