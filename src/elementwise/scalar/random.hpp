// The scalar bodies of random draws. Each is a pure function of a counter and a key, or of an
// earlier draw, so that draws fuse and do not depend on threads.
#pragma once

#include "elementwise/scalar/compare.hpp"

namespace ndfuse::ops::scalar {

#include "elementwise/scalar/philox_rounds.inc"

/// The arithmetic that `philox_rounds` needs, on single numbers.
struct OneLane {
  static std::uint64_t low(std::uint64_t word) { return static_cast<std::uint32_t>(word); }
  static std::uint64_t high(std::uint64_t word) { return word >> 32U; }
  static std::uint64_t times(std::uint64_t word, std::uint32_t factor) {
    return low(word) * factor;
  }
  static std::uint64_t plus(std::uint64_t word, std::uint32_t term) { return word + term; }
};

/// One *block* of 128 random bits. `stream` is the third word of Philox's counter, and keeps
/// different kinds of draw independent.
inline void philox_block(std::uint64_t (&bits)[2], std::uint64_t counter, std::uint64_t key,
                         std::uint32_t stream) {
  std::uint64_t word[4] = {counter, OneLane::high(counter), stream, 0};
  philox_rounds<OneLane>(word, key, OneLane::high(key));
  bits[0] = OneLane::low(word[0]) | (word[1] << 32U);
  bits[1] = OneLane::low(word[2]) | (word[3] << 32U);
}

inline std::uint64_t philox(std::uint64_t counter, std::uint64_t key) {
  std::uint64_t bits[2];
  philox_block(bits, counter, key, 0);
  return bits[0];
}

/// Cuts a block of random bits into the inputs of the Box-Muller transform, which makes normal
/// draws in pairs. Each pair takes a `height` in (0, 1], which gives the radius, and an angle in
/// [0, 2) half turns. Each dtype has a stream of its own, and gets `per_block` draws from a block.
template <class T>
struct NormalSource;

template <>
struct NormalSource<float> {
  static constexpr std::uint32_t stream = 1;
  static constexpr int per_block = 4;

  static float field(std::uint64_t bits) { return static_cast<std::int32_t>(bits); }
  static float height(const std::uint64_t* words, std::int64_t pair) {
    return (field(words[pair] >> 40U) * 0x1p-24F) +
           ((field((words[pair] >> 24U) & 0xffffU) + 0.5F) * 0x1p-40F);
  }
  static float half_turns(const std::uint64_t* words, std::int64_t pair) {
    return field(words[pair] & 0xff'ffffU) * 0x1p-23F;
  }
};

template <>
struct NormalSource<double> {
  static constexpr std::uint32_t stream = 2;
  static constexpr int per_block = 2;

  static double fraction(std::uint64_t bits) {
    return std::bit_cast<double>((bits >> 12U) | std::bit_cast<std::uint64_t>(1.0)) - 1;
  }
  static double height(const std::uint64_t* words, std::int64_t pair) {
    return fraction(words[2 * pair]) + 0x1p-53;
  }
  static double half_turns(const std::uint64_t* words, std::int64_t pair) {
    return fraction(words[(2 * pair) + 1]) * 2;
  }
};

template <class T>
T normal_at(std::uint64_t counter, std::uint64_t key) {
  using Source = NormalSource<T>;
  std::uint64_t words[2];
  philox_block(words, counter / Source::per_block, key, Source::stream);
  const auto pair = static_cast<std::int64_t>(counter % Source::per_block / 2);
  // Whole quarter turns are taken out exactly, so that draws near 0 keep their digits. A pair's
  // second draw needs the sine, which is the cosine of the angle plus three quarter turns.
  const T quarters = 2 * Source::half_turns(words, pair);
  const T whole = std::nearbyint(quarters);
  const T angle = (quarters - whole) * static_cast<T>(1.5707963267948966);
  const int quadrant = (static_cast<int>(whole) + (counter % 2 == 0 ? 0 : 3)) % 4;
  const T side = quadrant % 2 == 0 ? std::cos(angle) : std::sin(angle);
  return std::sqrt(-2 * std::log(Source::height(words, pair))) *
         (quadrant == 1 || quadrant == 2 ? -side : side);
}

inline float normal_float32(std::uint64_t counter, std::uint64_t key) {
  return normal_at<float>(counter, key);
}
inline double normal_float64(std::uint64_t counter, std::uint64_t key) {
  return normal_at<double>(counter, key);
}

/// The high half of the 128-bit product.
inline std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
  using L = OneLane;
  const std::uint64_t middle = (L::high(a) * L::low(b)) + L::high(L::low(a) * L::low(b));
  return (L::high(a) * L::high(b)) + L::high(middle) +
         L::high((L::low(a) * L::high(b)) + L::low(middle));
}

/// An unbiased integer below `end`, by Lemire's method. An `end` of 0 stands for 2^64. If `bits` is
/// rejected, it becomes the Philox key of the next tries.
inline std::uint64_t uniform_below(std::uint64_t bits, std::uint64_t end) {
  if (end == 0) return bits;
  const std::uint64_t key = bits;
  for (std::uint64_t attempt = 0; bits * end < end && bits * end < -end % end; ++attempt) {
    bits = philox(attempt, key);
  }
  return high_product(bits, end);
}

/// The error of Stirling's formula for `log(k!)`.
template <Float T>
T stirling_tail(T k) {
  const T n = k + 1;
  if (k >= 16) return ((1.0 / 12) - (((1.0 / 360) - (1 / (1260 * n * n))) / (n * n))) / n;
  int sign = 0;
  return lgamma_r(n, &sign) - ((k + 0.5) * std::log(n)) + n - 0.91893853320467274;
}

/// A binomial draw by Hormann's BTRS (transformed rejection with squeeze), for `n * p >= 10` and
/// `p <= 0.5`. The bits of the uniform draw `u` are the Philox key from which each try is drawn.
template <Float T>
T binomial_by_rejection(T u, T n, T p) {
  const T spread = std::sqrt(n * p * (1 - p));
  const T b = 1.15 + (2.53 * spread);
  const T a = -0.0873 + (0.0248 * b) + (0.01 * p);
  const T odds = p / (1 - p);
  const T mode = std::floor((n + 1) * p);
  const auto uniform = [key = std::bit_cast<std::uint64_t>(u)](std::uint64_t counter) {
    return (static_cast<T>(philox(counter, key) >> 12U) + 0.5) * 0x1p-52;
  };
  for (std::uint64_t attempt = 0;; attempt += 2) {
    const T across = uniform(attempt) - 0.5;
    const T height = uniform(attempt + 1);
    const T margin = 0.5 - std::fabs(across);
    const T k = std::floor((((2 * a / margin) + b) * across) + (n * p) + 0.5);
    if (k < 0 || k > n) continue;
    if (margin >= 0.07 && height <= 0.92 - (4.2 / b)) return k;
    const T bound = ((mode + 0.5) * std::log1p((mode - k) / (k + 1))) +
                    ((n - mode + 0.5) * std::log1p((k - mode) / (n - k + 1))) +
                    ((k - mode) * std::log(odds * (n - k + 1) / (k + 1))) + stirling_tail(mode) +
                    stirling_tail(n - mode) - stirling_tail(k) - stirling_tail(n - k);
    if (std::log(height * (2.83 + (5.1 / b)) * spread / ((a / (margin * margin)) + b)) <= bound)
      return k;
  }
}

/// The successes in `n` trials of probability `p`, from the uniform draw `u`. It is NaN unless `u`
/// and `p` are from 0 to 1, and `n` is a count up to 2^53.
template <Float T>
T binomial_from(T u, T n, T p) {
  const bool valid =
      u >= 0 && u <= 1 && p >= 0 && p <= 1 && n >= 0 && n <= 0x1p53 && n == std::floor(n);
  if (!valid) return not_a_number<T>;
  const T rarer = p > 0.5 ? 1 - p : p;
  T k = 0;
  if (n * rarer >= 10) {
    k = binomial_by_rejection(u, n, rarer);
  } else {
    // Inversion: the probabilities of 0, 1, 2, ... are taken from `u` until it is used up. Rounding
    // can leave their sum short of `u`, so the search also ends once they are negligible.
    T mass = std::exp(n * std::log1p(-rarer));
    while (u >= mass && k < n && mass > 0x1p-60) {
      u -= mass;
      mass *= (n - k) / (k + 1) * rarer / (1 - rarer);
      ++k;
    }
  }
  return p > 0.5 ? n - k : k;
}

}  // namespace ndfuse::ops::scalar
