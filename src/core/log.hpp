// The log of errors, calls and passes. Its messages go to the *sink*, a function that the
// application may set.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/context.hpp"

namespace ndfuse {

/// Whether this thread's context logs at `level`.
inline bool logs(LogLevel level) {
  return anyone_watches() && this_context().get(Setting::log_level) >= static_cast<int>(level);
}

/// Hands `message` to the sink, whatever the level in force.
void log(LogLevel level, std::string message) noexcept;

void replace_log_sink(LogSink sink);

/// Holds back this thread's messages, and logs them when it is destroyed. Make one before taking a
/// lock: the sink is the application's code, so it must not run under a lock.
class LogLater : Noncopyable {
 public:
  LogLater() noexcept;
  ~LogLater();

 private:
  friend void log(LogLevel level, std::string message) noexcept;

  LogLater* outer_;
  std::vector<std::pair<LogLevel, std::string>> held_;
};

}  // namespace ndfuse
