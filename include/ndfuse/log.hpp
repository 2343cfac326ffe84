#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "ndfuse/export.hpp"

namespace ndfuse {

/// Each level logs what the one before does, and more.
enum class LogLevel : std::uint8_t {
  quiet,
  /// Each error that an array function throws.
  error,
  /// Each call of an array function, with its shapes and dtypes, and each call into CUDA.
  trace,
};

NDFUSE_API std::string to_string(LogLevel level);
/// The level of that name, in any letter case.
NDFUSE_API LogLevel parse_log_level(std::string_view name);

/// Takes each message, on the thread that made it. What it throws is dropped.
using LogSink = std::function<void(LogLevel level, std::string_view message)>;

}  // namespace ndfuse
