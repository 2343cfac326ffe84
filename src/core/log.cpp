// Delivers each message to the application's sink, or to stderr if there is none.
#include "core/log.hpp"

#include <algorithm>
#include <cstdio>
#include <mutex>

#include "core/fork.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

constexpr std::array<std::string_view, 3> level_names = {"quiet", "error", "trace"};

constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
/// Never destroyed, as other threads may log during exit.
constinit std::shared_ptr<const LogSink>* sink = nullptr;

/// This thread's innermost `LogLater`, if it has one.
constinit thread_local LogLater* holder = nullptr;
constinit thread_local bool in_sink = false;

std::shared_ptr<const LogSink> exchange_sink(std::shared_ptr<const LogSink> next) {
  const std::scoped_lock lock(mutex);
  if (sink == nullptr) sink = new std::shared_ptr<const LogSink>;
  return std::exchange(*sink, std::move(next));
}

void deliver(LogLevel level, const std::string& message) {
  std::unique_lock lock(mutex);
  const std::shared_ptr<const LogSink> current = sink != nullptr ? *sink : nullptr;
  lock.unlock();
  if (current) return (*current)(level, message);
  (void)std::fprintf(stderr, "ndfuse: %s\n", message.c_str());
}

}  // namespace

std::string to_string(LogLevel level) {
  return std::string(level_names.at(static_cast<std::size_t>(level)));
}

LogLevel parse_log_level(std::string_view name) {
  const auto* found = std::ranges::find(level_names, lower_case(name));
  if (found == level_names.end()) {
    fail<ArgumentError>("a log level is quiet, error or trace, not ", quote(name));
  }
  return static_cast<LogLevel>(found - level_names.begin());
}

void log(LogLevel level, std::string message) noexcept {
  // A sink may itself use arrays. Those calls are not logged, or the logging would never end.
  if (std::exchange(in_sink, true)) return;
  try {
    if (holder != nullptr) holder->held_.emplace_back(level, std::move(message));
    else deliver(level, message);
  } catch (...) {  // NOLINT(bugprone-empty-catch): logging never fails a call
  }
  in_sink = false;
}

void replace_log_sink(LogSink next) {
  exchange_sink(next ? std::make_shared<const LogSink>(std::move(next)) : nullptr);
}

LogLater::LogLater() noexcept : outer_(std::exchange(holder, this)) {}

LogLater::~LogLater() {
  holder = outer_;
  for (auto& [level, message] : held_) log(level, std::move(message));
}

}  // namespace ndfuse
