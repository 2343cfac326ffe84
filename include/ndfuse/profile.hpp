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

/// A stretch of one thread's time.
struct ProfileSpan {
  /// The open scopes' names, joined by "/".
  std::string scope;
  /// The system's number for the thread.
  std::int64_t thread = 0;
  /// In seconds of the monotonic clock.
  double start = 0;
  double seconds = 0;
};

/// One pass over memory.
struct ProfilePass : ProfileSpan {
  /// What was fused into it, such as "subtract, exp, sum".
  std::string ops;
  /// Its loop, outermost axis first, without axes of length 1. It ends with the `reduced` axes.
  Shape shape;
  Shape reduced;
  /// That of its last result.
  DType dtype = float64;
  Device device;
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;

  double gigabytes_per_second() const noexcept {
    return seconds > 0 ? static_cast<double>(bytes_read + bytes_written) / seconds / 1e9 : 0;
  }
};

/// The bytes that were live on a device from `time` on.
struct MemorySample {
  double time = 0;
  Device device;
  std::int64_t bytes = 0;
};

/// What a context recorded while `profiling` was on.
struct Profile {
  std::vector<ProfilePass> passes;
  std::vector<ProfileSpan> scopes;
  std::vector<MemorySample> memory;
  /// The records that did not fit. Each list keeps its first 262,144.
  std::int64_t dropped = 0;
};

/// A table with a row for each kind of pass, under its scope, the slowest first.
NDFUSE_API std::string to_string(const Profile& profile);
NDFUSE_API std::ostream& operator<<(std::ostream& out, const Profile& profile);

/// JSON for Perfetto and chrome://tracing, with a track for each thread and each device's memory.
NDFUSE_API std::string chrome_trace(const Profile& profile);

/// Names the passes that this thread runs while it is alive. Scopes nest. A pass that runs outside
/// any scope takes the one in which its result was recorded.
class NDFUSE_API ProfileScope {
 public:
  explicit ProfileScope(std::string_view name);
  ProfileScope(const ProfileScope&) = delete;
  ProfileScope& operator=(const ProfileScope&) = delete;
  ~ProfileScope();

 private:
  std::shared_ptr<const std::string> path_;
  const std::shared_ptr<const std::string>* outer_;
  double start_;
};

}  // namespace ndfuse
