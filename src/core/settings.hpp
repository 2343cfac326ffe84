// The table of a context's settings: their names, kinds, defaults and ranges.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

namespace ndfuse {

inline constexpr int most_threads = 1024;
inline constexpr int most_gpus = 64;

/// What a context takes from its parent until it is given its own. Each is kept as an integer.
enum class Setting : std::uint8_t {
  fusion,
  codegen,
  helpers,
  allow_tf32,
  log_fallbacks,
  /// 0 for the CPU, and `n + 1` for GPU `n`.
  default_device,
  max_threads,
  max_master_threads,
  elementwise_threshold,
  tad_threshold,
  // The rest are the *switches*, which turn diagnostics on. They must come last, as `refresh_watch`
  // reads from `log_level` to the end. At 0 they cost nothing.
  log_level,
  verbose,
  debug,
  stop_at_non_finite,
  profiling,
  detect_leaks,
};

struct SettingInfo {
  enum class Kind : std::uint8_t { flag, count, level, device };

  /// In capitals and after "NDFUSE_", this is also the name of the setting's environment variable.
  std::string_view name;
  Kind kind = Kind::flag;
  std::int64_t initial = 0;
  /// The highest value that a count may have. The lowest is 1.
  std::int64_t highest = std::numeric_limits<std::int64_t>::max();
};

/// One row for each `Setting`, in its order.
inline constexpr auto settings = std::to_array<SettingInfo>({
    {"fusion", SettingInfo::Kind::flag, 1},
    {"codegen", SettingInfo::Kind::flag, 1},
    {"helpers", SettingInfo::Kind::flag, 1},
    {"allow_tf32"},
    {"log_fallbacks"},
    {"default_device", SettingInfo::Kind::device},
    {"max_threads", SettingInfo::Kind::count, most_threads, most_threads},
    {"max_master_threads", SettingInfo::Kind::count, most_threads, most_threads},
    {"elementwise_threshold", SettingInfo::Kind::count, 4096},
    {"tad_threshold", SettingInfo::Kind::count, 1},
    {"log_level", SettingInfo::Kind::level},
    {"verbose"},
    {"debug"},
    {"stop_at_non_finite"},
    {"profiling"},
    {"detect_leaks"},
});

constexpr std::size_t index_of(Setting setting) noexcept {
  return static_cast<std::size_t>(setting);
}

}  // namespace ndfuse
