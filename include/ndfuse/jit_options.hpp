#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ndfuse/export.hpp"

namespace ndfuse::cuda {

/// The driver's `CUjit_option`s, with their numbers. A buffer's size goes with the buffer.
enum class JitOption : std::uint8_t {
  max_registers = 0,               ///< integer
  threads_per_block = 1,           ///< integer; comes back as the count that was aimed at
  wall_time = 2,                   ///< float; comes back in milliseconds
  info_log_buffer = 3,             ///< bytes; comes back with the log at its start
  error_log_buffer = 5,            ///< bytes; the same
  optimization_level = 7,          ///< integer, from 0 to 4
  target_from_context = 8,         ///< flag
  target = 9,                      ///< integer, such as 90
  fallback_strategy = 10,          ///< integer: 0 prefers PTX, and 1 a binary
  generate_debug_info = 11,        ///< flag
  log_verbose = 12,                ///< flag
  generate_line_info = 13,         ///< flag
  cache_mode = 14,                 ///< integer: 0 is the default, 1 skips the L1 cache, 2 uses it
  position_independent_code = 30,  ///< flag
  min_cta_per_sm = 31,             ///< integer
  max_threads_per_block = 32,      ///< integer
  override_directive_values = 33,  ///< flag
  split_compile = 34,              ///< integer
};

/// The enumerator's name.
NDFUSE_API std::string to_string(JitOption option);
/// The option of that name, in any letter case, with or without "CU_JIT_".
NDFUSE_API JitOption parse_jit_option(std::string_view name);

using Bytes = std::vector<std::byte>;
using JitValue = std::variant<bool, std::int64_t, double, Bytes>;

/// Options for the compiler and linker, in the order in which they were first set, and what those
/// reported when they last used them.
class NDFUSE_API JitOptions {
 public:
  /// Throws unless `value` is of the option's type and in its range. A flag also takes 0 or 1, a
  /// float an integer, and a buffer its size.
  JitOptions& set(JitOption option, JitValue value = true);
  std::optional<JitValue> get(JitOption option) const;
  /// Whether it was set.
  bool remove(JitOption option);
  std::vector<JitOption> keys() const;

  /// These are filled in whether or not their options are set.
  const std::string& info_log() const noexcept { return info_log_; }
  const std::string& error_log() const noexcept { return error_log_; }
  /// In milliseconds.
  double wall_time() const noexcept { return wall_time_; }

 private:
  friend struct JitReport;

  std::vector<std::pair<JitOption, JitValue>> entries_;
  std::string info_log_;
  std::string error_log_;
  double wall_time_ = 0;
};

/// Such as "max_registers=32, log_verbose=true".
NDFUSE_API std::string to_string(const JitOptions& options);

}  // namespace ndfuse::cuda
