#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>

namespace ndfuse {

/// Python's `start:stop:step`. Negative bounds count from the end, and bounds are clipped.
struct Slice {
  std::optional<std::int64_t> start = std::nullopt;
  std::optional<std::int64_t> stop = std::nullopt;
  std::int64_t step = 1;
};

/// An open bound of a slice: `slice(1, none)` is `1:`.
inline constexpr std::nullopt_t none = std::nullopt;

/// The whole axis, `:`.
constexpr Slice slice() noexcept { return {}; }

constexpr Slice slice(std::optional<std::int64_t> start, std::optional<std::int64_t> stop,
                      std::int64_t step = 1) noexcept {
  return {.start = start, .stop = stop, .step = step};
}

struct NewAxis {};
struct Ellipsis {};

/// Inserts an axis of length 1.
inline constexpr NewAxis newaxis;
/// As many whole axes as the other indices leave.
inline constexpr Ellipsis ellipsis;

/// One entry of an index: an integer, a slice, `newaxis` or `ellipsis`.
class Index {
 public:
  using Entry = std::variant<std::int64_t, Slice, NewAxis, Ellipsis>;

  template <std::signed_integral T>
  constexpr Index(T position) noexcept : entry_(static_cast<std::int64_t>(position)) {}
  /// A position past the signed range stays out of range; it does not wrap to a negative one.
  template <std::unsigned_integral T>
    requires(!std::same_as<T, bool>)
  constexpr Index(T position) noexcept
      : entry_(static_cast<std::int64_t>(position) < 0 ? std::numeric_limits<std::int64_t>::max()
                                                       : static_cast<std::int64_t>(position)) {}
  constexpr Index(Slice range) noexcept : entry_(range) {}
  constexpr Index(NewAxis axis) noexcept : entry_(axis) {}
  constexpr Index(Ellipsis rest) noexcept : entry_(rest) {}

  constexpr const Entry& entry() const noexcept { return entry_; }

 private:
  Entry entry_;
};

}  // namespace ndfuse
