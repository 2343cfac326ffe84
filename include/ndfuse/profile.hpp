// The profiler's records, their reports, and scopes that label them. See `Context::set_profiling`.

#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ndfuse/device.hpp"
#include "ndfuse/dims.hpp"
#include "ndfuse/dtype.hpp"
#include "ndfuse/export.hpp"

namespace ndfuse {

/// An interval of one thread's time.
struct ProfileSpan {
  /// The names of the open `ProfileScope` objects, outermost first, joined by "/".
  std::string scope;
  /// The operating system's id of the thread.
  std::int64_t thread = 0;
  /// The start time, in seconds of the monotonic clock.
  double start = 0;
  /// The duration, in seconds.
  double seconds = 0;
};

/// One pass: a loop over memory that computes one or more fused ops.
struct ProfilePass : ProfileSpan {
  /// The ops that were fused into the pass, such as "subtract, exp, sum".
  std::string ops;
  /// The lengths of the pass's loops, outermost first, without those of length 1. The `reduced`
  /// lengths come last.
  Shape shape;
  /// The lengths of the loops that the pass reduces over. It is empty if there is no reduction.
  Shape reduced;
  /// The dtype of the pass's last result.
  DType dtype = float64;
  /// The device on which the pass ran.
  Device device;
  /// The bytes of input that the pass read.
  std::int64_t bytes_read = 0;
  /// The bytes of output that the pass wrote.
  std::int64_t bytes_written = 0;

  /// Returns the bytes read and written per second, in GB/s, or 0 if no time was measured.
  double gigabytes_per_second() const noexcept {
    return seconds > 0 ? static_cast<double>(bytes_read + bytes_written) / seconds / 1e9 : 0;
  }
};

/// The memory in use on a device at one moment.
struct MemorySample {
  /// When the amount changed, in seconds of the monotonic clock.
  double time = 0;
  /// The device that holds the memory.
  Device device;
  /// The bytes in use from `time` until the device's next sample.
  std::int64_t bytes = 0;
};

/// What a context recorded while `profiling` was on.
struct Profile {
  /// Each pass that ran.
  std::vector<ProfilePass> passes;
  /// Each `ProfileScope` that ended.
  std::vector<ProfileSpan> scopes;
  /// The memory in use over time.
  std::vector<MemorySample> memory;
  /// The number of records that did not fit. Each list keeps only its first 262,144.
  std::int64_t dropped = 0;
};

/// Returns a table with a row for each kind of pass, grouped by scope, slowest first.
NDFUSE_API std::string to_string(const Profile& profile);
/// Writes the table that `to_string(profile)` returns.
NDFUSE_API std::ostream& operator<<(std::ostream& out, const Profile& profile);

/// Returns the profile as JSON for Perfetto and chrome://tracing, with a track for each thread and
/// for each device's memory.
NDFUSE_API std::string chrome_trace(const Profile& profile);

/// Labels the passes that this thread runs while the scope object lives. Scopes nest. A pass that
/// runs outside any scope takes the label of the scope in which its op was called.
class NDFUSE_API ProfileScope {
 public:
  /// Opens a scope called `name`, inside any that are open on this thread.
  [[nodiscard]] explicit ProfileScope(std::string_view name);
  ProfileScope(const ProfileScope&) = delete;
  ProfileScope& operator=(const ProfileScope&) = delete;
  /// Closes the scope, and records its duration if profiling is on.
  ~ProfileScope();

 private:
  std::shared_ptr<const std::string> path_;
  const std::shared_ptr<const std::string>* outer_;
  double start_;
};

}  // namespace ndfuse
