// Options for CUDA's just-in-time compiler and linker, and the logs that those return.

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

/// An option of the CUDA driver's compiler, with the number of its `CUjit_option`. A log buffer
/// carries its own size, so the driver's size options are left out.
enum class JitOption : std::uint8_t {
  /// Integer, up to 255: the most registers that a thread may use.
  max_registers = 0,
  /// Integer, up to 1024: the block size to compile for. Loading a module replaces it with the size
  /// that the compiler aimed at. A `Linker` refuses it.
  threads_per_block = 1,
  /// Float, an output: the time that compiling or linking took, in milliseconds.
  wall_time = 2,
  /// Bytes, an output: a buffer that receives the informational log at its start.
  info_log_buffer = 3,
  /// Bytes, an output: a buffer that receives the error log at its start.
  error_log_buffer = 5,
  /// Integer: how much to optimise, from 0 (least) to 4 (most).
  optimization_level = 7,
  /// Flag: compile for the GPU of the current CUDA context.
  target_from_context = 8,
  /// Integer: the architecture to compile for, such as 90 for sm_90.
  target = 9,
  /// Integer: if no cubin matches exactly, 0 prefers PTX and 1 prefers a compatible binary. A
  /// `Linker` refuses it.
  fallback_strategy = 10,
  /// Flag: generate debug information.
  generate_debug_info = 11,
  /// Flag: write verbose log messages.
  log_verbose = 12,
  /// Flag: generate line numbers.
  generate_line_info = 13,
  /// Integer: 0 is the default caching, 1 bypasses the L1 cache, and 2 uses it.
  cache_mode = 14,
  /// Flag: generate position-independent code.
  position_independent_code = 30,
  /// Integer: the fewest blocks that should fit on one multiprocessor.
  min_cta_per_sm = 31,
  /// Integer, up to 1024: the most threads that a block will have.
  max_threads_per_block = 32,
  /// Flag: let these options override the matching directives in the PTX.
  override_directive_values = 33,
  /// Integer: the most threads that the compiler may use to optimise.
  split_compile = 34,
};

/// Returns the enumerator's name, such as "max_registers". An invalid value throws `ArgumentError`.
NDFUSE_API std::string to_string(JitOption option);
/// Returns the option with this name, in any letter case, with or without "CU_JIT_". An unknown
/// name throws `ArgumentError`.
NDFUSE_API JitOption parse_jit_option(std::string_view name);

/// Binary data, such as a cubin or a log buffer.
using Bytes = std::vector<std::byte>;
/// The value of a `JitOption`: a flag, an integer, a float or a buffer.
using JitValue = std::variant<bool, std::int64_t, double, Bytes>;

/// A set of options for the compiler and linker. It also holds the logs and the time that they
/// reported when they last used it.
class NDFUSE_API JitOptions {
 public:
  /// Sets `option`, and returns this object. A flag also takes 0 or 1, a float takes an integer,
  /// and a buffer takes its size. Throws `DTypeError` for a value of the wrong type, and
  /// `ArgumentError` for one out of range, or if both `target` and `threads_per_block` would be
  /// set.
  JitOptions& set(JitOption option, JitValue value = true);
  /// Returns the value of `option`, or `none` if it is not set.
  std::optional<JitValue> get(JitOption option) const;
  /// Unsets `option`, and returns whether it was set.
  bool remove(JitOption option);
  /// Returns the options that are set, in the order in which they were first set.
  std::vector<JitOption> keys() const;

  /// Returns the informational log of the last compile or link, even if no log buffer was set.
  const std::string& info_log() const noexcept { return info_log_; }
  /// Returns the error log of the last compile or link, even if no log buffer was set.
  const std::string& error_log() const noexcept { return error_log_; }
  /// Returns the milliseconds that the last compile or link took, even if that option was not set.
  double wall_time() const noexcept { return wall_time_; }

 private:
  friend struct JitReport;

  std::vector<std::pair<JitOption, JitValue>> entries_;
  std::string info_log_;
  std::string error_log_;
  double wall_time_ = 0;
};

/// Returns the options as text, such as "max_registers=32, log_verbose=true".
NDFUSE_API std::string to_string(const JitOptions& options);

}  // namespace ndfuse::cuda
