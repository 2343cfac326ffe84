// Log levels, and the type of the function that receives log messages.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "ndfuse/export.hpp"

namespace ndfuse {

/// How much a context logs. Each level includes the ones before it.
enum class LogLevel : std::uint8_t {
  /// Logs nothing.
  quiet,
  /// Logs each error that an array function throws.
  error,
  /// Logs each call of an array function, with its shapes and dtypes, and each call into CUDA.
  trace,
};

/// Returns "quiet", "error" or "trace".
NDFUSE_API std::string to_string(LogLevel level);
/// Returns the level with this name, in any letter case. An unknown name throws `ArgumentError`.
NDFUSE_API LogLevel parse_log_level(std::string_view name);

/// A function that receives each log message, on the thread that made it. Exceptions that it throws
/// are ignored. See `Environment::set_log_sink`.
using LogSink = std::function<void(LogLevel level, std::string_view message)>;

}  // namespace ndfuse
