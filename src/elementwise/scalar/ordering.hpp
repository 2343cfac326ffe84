// What sorting, searching and scattering mean, for every back end. Sorts and searches compare
// *keys*: unsigned integers that are in the order wanted for their elements.
#pragma once

#include "elementwise/scalar/arithmetic.hpp"

namespace ndfuse::ops::scalar {

/// A key is as wide as its element, except that half floats have the keys of `float`.
template <class T>
using SortKey = std::make_unsigned_t<std::conditional_t<
    Integer<T>, T, std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>>>;

template <class T>
inline constexpr SortKey<T> top_bit = SortKey<T>{1} << ((8 * sizeof(SortKey<T>)) - 1);

/// The key of `x`. +0 and -0 share one key, and NaN has the greatest, even if `descending`.
template <class T>
SortKey<T> sort_key(T x, bool descending) {
  using Key = SortKey<T>;
  if constexpr (Half<T>) {
    return sort_key(static_cast<float>(x), descending);
  } else {
    // Adding 0 turns -0 into +0.
    auto key = std::bit_cast<Key>(static_cast<T>(x + T{0}));
    if constexpr (Float<T>) key = (key & top_bit<T>) != 0 ? ~key : key | top_bit<T>;
    else if constexpr (static_cast<T>(-1) < T{1}) key ^= top_bit<T>;
    if (descending) key = static_cast<Key>(~key);
    return isnan(x) ? std::numeric_limits<Key>::max() : key;
  }
}

/// The inverse of `sort_key`, except that -0 comes back as +0, and all NaNs as one NaN.
template <class T>
T from_sort_key(SortKey<T> key, bool descending) {
  const bool is_nan = Float<T> && key == std::numeric_limits<SortKey<T>>::max();
  if (descending && !is_nan) key = static_cast<SortKey<T>>(~key);
  if constexpr (Float<T>) key = (key & top_bit<T>) != 0 ? key ^ top_bit<T> : ~key;
  else if constexpr (static_cast<T>(-1) < T{1}) key ^= top_bit<T>;
  return std::bit_cast<T>(key);
}

/// How many of the ascending elements come before `x`, or with `after_equals`, not after it.
template <class T>
std::int64_t insertion_point(const T* sorted, std::int64_t count, T x, bool after_equals) {
  const SortKey<T> wanted = sort_key(x, false);
  std::int64_t first = 0;
  while (count > 0) {
    const std::int64_t half = count / 2;
    const SortKey<T> key = sort_key(sorted[first + half], false);
    const bool before = after_equals ? key <= wanted : key < wanted;
    first += before ? count - half : 0;
    count = half;
  }
  return first;
}

/// At `x`, the line through the two of the ascending `knots` that are around it. Beyond the knots
/// it is the nearest one's value.
inline double interpolated(const double* knots, const double* values, std::int64_t count,
                           double x) {
  if (isnan(x)) return x;
  const std::int64_t high = insertion_point(knots, count, x, true);
  if (high == 0 || high == count) return values[high == 0 ? 0 : count - 1];
  const std::int64_t low = high - 1;
  if (x == knots[low] || values[low] == values[high]) return values[low];
  const double slope = (values[high] - values[low]) / (knots[high] - knots[low]);
  const double from_left = (slope * (x - knots[low])) + values[low];
  // An infinite knot or value on the left makes that NaN. The line is then followed from the right.
  return isnan(from_left) ? (slope * (x - knots[high])) + values[high] : from_left;
}

/// `add`, for the half floats as well.
template <class T>
T add_rounded(T a, T b) {
  if constexpr (Half<T>) return T(static_cast<float>(a) + static_cast<float>(b));
  else return add(a, b);
}

}  // namespace ndfuse::ops::scalar
