// The entries of an index that gives a view: integers, slices, `newaxis` and `ellipsis`.

#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>

namespace ndfuse {

/// Python's `start:stop:step`. A negative bound counts from the end, and a bound beyond the axis is
/// clipped to it.
struct Slice {
  /// The first position. The default is the start of the axis, or its end for a negative step.
  std::optional<std::int64_t> start = std::nullopt;
  /// The position at which to stop, which is not included. The default runs through the whole axis.
  std::optional<std::int64_t> stop = std::nullopt;
  /// The distance between positions. A negative step goes backward, and 0 throws `ArgumentError`.
  std::int64_t step = 1;
};

/// Python's `None`: an open bound, as in `slice(1, none)` for `1:`, or any other absent value.
inline constexpr std::nullopt_t none = std::nullopt;

/// Returns the slice of a whole axis: Python's `:`.
constexpr Slice slice() noexcept { return {}; }

/// Returns the slice `start:stop:step`. Pass `none` for an open bound: `slice(none, none, -1)`
/// reverses an axis.
constexpr Slice slice(std::optional<std::int64_t> start, std::optional<std::int64_t> stop,
                      std::int64_t step = 1) noexcept {
  return {.start = start, .stop = stop, .step = step};
}

/// The type of `newaxis`.
struct NewAxis {};
/// The type of `ellipsis`.
struct Ellipsis {};

/// In an index, inserts an axis of length 1, as NumPy's `newaxis` does.
inline constexpr NewAxis newaxis;
/// In an index, stands for all the axes that the other entries leave, as Python's `...` does.
inline constexpr Ellipsis ellipsis;

/// One entry of an index: an integer, a slice, `newaxis` or `ellipsis`.
class Index {
 public:
  /// The four things that an entry can be.
  using Entry = std::variant<std::int64_t, Slice, NewAxis, Ellipsis>;

  /// Selects one position, and drops the axis. A negative position counts from the end.
  template <std::signed_integral T>
  constexpr Index(T position) noexcept : entry_(static_cast<std::int64_t>(position)) {}
  /// Selects one position, and drops the axis. A value too large for int64 stays out of range, and
  /// does not wrap to a negative position.
  template <std::unsigned_integral T>
    requires(!std::same_as<T, bool>)
  constexpr Index(T position) noexcept
      : entry_(static_cast<std::int64_t>(position) < 0 ? std::numeric_limits<std::int64_t>::max()
                                                       : static_cast<std::int64_t>(position)) {}
  /// Selects a range of positions.
  constexpr Index(Slice range) noexcept : entry_(range) {}
  /// Inserts an axis of length 1.
  constexpr Index(NewAxis axis) noexcept : entry_(axis) {}
  /// Keeps all the axes that the other entries leave.
  constexpr Index(Ellipsis rest) noexcept : entry_(rest) {}

  /// Returns what this entry holds.
  constexpr const Entry& entry() const noexcept { return entry_; }

 private:
  Entry entry_;
};

}  // namespace ndfuse
