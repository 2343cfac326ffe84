// The kernels of the random ops: the Philox generator on whole vectors, and normal draws. A block
// is the 128 bits that Philox makes from one counter and key, and serves two or four normal draws.
#include "elementwise/scalar/random.hpp"
#include "core/layout.hpp"
#include "devices/cpu/kernels/dispatch.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/random.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "devices/cpu/kernels/sleef_names.inc"

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#ifdef NDFUSE_SLEEF_FLOAT
namespace sleef {
using Floats = decltype(hn::Zero(hn::ScalableTag<float>()).raw);
using Doubles = decltype(hn::Zero(hn::ScalableTag<double>()).raw);
struct TwoFloats {
  Floats sine, cosine;
};
struct TwoDoubles {
  Doubles sine, cosine;
};
Floats log(Floats) asm(NDFUSE_SLEEF_FLOAT(log, u35));
Doubles log(Doubles) asm(NDFUSE_SLEEF_DOUBLE(log, u35));
TwoFloats sincospi(Floats) asm(NDFUSE_SLEEF_FLOAT(sincospi, u35));
TwoDoubles sincospi(Doubles) asm(NDFUSE_SLEEF_DOUBLE(sincospi, u35));
}  // namespace sleef
#endif

namespace {

namespace scalar = ops::scalar;
using D = hn::ScalableTag<std::uint64_t>;
using V = hn::Vec<D>;
constexpr std::int64_t lanes = hn::MaxLanes(D());

/// Two vectors, so that one's multiplications hide the latency of the other's.
struct Pair {
  V a;
  V b;

  static HWY_INLINE Pair load(const std::uint64_t* words) {
    return {hn::LoadU(D(), words), hn::LoadU(D(), words + lanes)};
  }
  HWY_INLINE Pair operator^(Pair other) const { return {hn::Xor(a, other.a), hn::Xor(b, other.b)}; }
};

/// The arithmetic that philox_rounds.inc needs, with a 32-bit word in each 64-bit lane.
struct ManyLanes {
  static HWY_INLINE Pair high(Pair word) {
    return {hn::ShiftRight<32>(word.a), hn::ShiftRight<32>(word.b)};
  }
  static HWY_INLINE Pair times(Pair word, std::uint32_t factor) {
    const hn::ScalableTag<std::uint32_t> halves;
    return {hn::MulEven(hn::BitCast(halves, word.a), hn::Set(halves, factor)),
            hn::MulEven(hn::BitCast(halves, word.b), hn::Set(halves, factor))};
  }
  static HWY_INLINE Pair plus(Pair word, std::uint32_t term) {
    return {hn::Add(word.a, hn::Set(D(), term)), hn::Add(word.b, hn::Set(D(), term))};
  }
  static HWY_INLINE Pair joined(Pair low, Pair high) {
    const V half = hn::Set(D(), 0xffff'ffffU);
    return {hn::OrAnd(hn::ShiftLeft<32>(high.a), low.a, half),
            hn::OrAnd(hn::ShiftLeft<32>(high.b), low.b, half)};
  }
};

#include "elementwise/scalar/philox_rounds.inc"

/// As `scalar::philox_block`, for two vectors of counters and of keys.
HWY_INLINE std::array<Pair, 2> blocks_of(const std::uint64_t* counters, const std::uint64_t* keys,
                                         std::uint32_t stream) {
  const Pair counter = Pair::load(counters);
  const Pair key = Pair::load(keys);
  const Pair zero = {hn::Zero(D()), hn::Zero(D())};
  Pair word[4] = {counter, ManyLanes::high(counter), ManyLanes::plus(zero, stream), zero};
  philox_rounds<ManyLanes>(word, key, ManyLanes::high(key));
  return {ManyLanes::joined(word[0], word[1]), ManyLanes::joined(word[2], word[3])};
}

HWY_FLATTEN void philox_loop(void* out, const void* a, const void* b, const void* /*c*/,
                             std::int64_t count) {
  auto* results = static_cast<std::uint64_t*>(out);
  const auto* counters = static_cast<const std::uint64_t*>(a);
  const auto* keys = static_cast<const std::uint64_t*>(b);
  std::int64_t i = 0;
  for (; i + (2 * lanes) <= count; i += 2 * lanes) {
    const Pair bits = blocks_of(counters + i, keys + i, 0)[0];
    hn::StoreU(bits.a, D(), results + i);
    hn::StoreU(bits.b, D(), results + i + lanes);
  }
  for (; i < count; ++i) results[i] = scalar::philox(counters[i], keys[i]);
}

#ifdef NDFUSE_SLEEF_FLOAT
/// Makes all the `draws` of the Philox blocks that `blocks` and `keys` name, by the Box-Muller
/// transform.
template <class T>
struct NormalBatch {
  using Source = scalar::NormalSource<T>;
  /// The 128 that `normal_loop` takes at a time, and two vectors more for a start in mid-block.
  static constexpr std::int64_t most_blocks = 144;
  static constexpr std::int64_t per_block = Source::per_block;
  static constexpr std::int64_t most_pairs = most_blocks * per_block / 2;

  /// `count`, the number of blocks, is a multiple of the lanes of two vectors.
  HWY_INLINE void compute(std::int64_t count) {
    for (std::int64_t i = 0; i < count; i += 2 * lanes) {
      const auto [first, second] = blocks_of(blocks + i, keys + i, Source::stream);
      hn::StoreInterleaved2(first.a, second.a, D(), words + (2 * i));
      hn::StoreInterleaved2(first.b, second.b, D(), words + (2 * (i + lanes)));
    }
    const std::int64_t pairs = count * per_block / 2;
    for (std::int64_t i = 0; i < pairs; ++i) {
      heights[i] = Source::height(words, i);
      half_turns[i] = Source::half_turns(words, i);
    }
    const hn::ScalableTag<T> d;
    using Values = hn::Vec<decltype(d)>;
    for (std::int64_t i = 0; i < pairs; i += hn::MaxLanes(d)) {
      const Values logarithm{sleef::log(hn::LoadU(d, heights + i).raw)};
      hn::StoreU(hn::Mul(logarithm, hn::Set(d, -2)), d, heights + i);
    }
    // As separate loops, these have iterations short enough for the processor to overlap them.
    for (std::int64_t i = 0; i < pairs; i += hn::MaxLanes(d)) {
      const auto circle = sleef::sincospi(hn::LoadU(d, half_turns + i).raw);
      const Values radius = hn::Sqrt(hn::LoadU(d, heights + i));
      hn::StoreInterleaved2(hn::Mul(radius, Values{circle.cosine}),
                            hn::Mul(radius, Values{circle.sine}), d, draws + (2 * i));
    }
  }

  HWY_ALIGN std::uint64_t blocks[most_blocks];
  HWY_ALIGN std::uint64_t keys[most_blocks];
  HWY_ALIGN std::uint64_t words[2 * most_blocks];
  HWY_ALIGN T heights[most_pairs];
  HWY_ALIGN T half_turns[most_pairs];
  HWY_ALIGN T draws[2 * most_pairs];
};

/// Where the counters are consecutive and have one key, each block is computed once for all its
/// draws. Otherwise a block is computed for each draw.
template <class T>
HWY_FLATTEN void normal_loop(void* out, const void* a, const void* b, const void* /*c*/,
                             std::int64_t count) {
  using Batch = NormalBatch<T>;
  constexpr std::int64_t per_block = Batch::per_block;
  constexpr std::int64_t turn = 128;
  auto* results = static_cast<T*>(out);
  const auto* counters = static_cast<const std::uint64_t*>(a);
  const auto* keys = static_cast<const std::uint64_t*>(b);
  Batch batch;
  for (std::int64_t taken = 0; count > 0;
       count -= taken, results += taken, counters += taken, keys += taken) {
    taken = std::min(count, turn * per_block);
    const std::uint64_t first = counters[0];
    const std::uint64_t key = keys[0];
    std::uint64_t differences = first + taken < first ? 1 : 0;
    for (std::int64_t i = 0; i < taken; ++i)
      differences |= (counters[i] ^ (first + i)) | (keys[i] ^ key);
    if (differences == 0) {
      const std::int64_t skipped = first % per_block;
      const std::int64_t blocks = round_up(ceil_div(skipped + taken, per_block), 2 * lanes);
      for (std::int64_t i = 0; i < blocks; ++i) batch.blocks[i] = (first / per_block) + i;
      std::fill_n(batch.keys, blocks, key);
      batch.compute(blocks);
      std::copy_n(batch.draws + skipped, taken, results);
      continue;
    }
    taken = std::min(count, turn);
    const std::int64_t blocks = round_up(taken, 2 * lanes);
    for (std::int64_t i = 0; i < blocks; ++i) {
      batch.blocks[i] = i < taken ? counters[i] / per_block : 0;
      batch.keys[i] = i < taken ? keys[i] : 0;
    }
    batch.compute(blocks);
    for (std::int64_t i = 0; i < taken; ++i)
      results[i] = batch.draws[(i * per_block) + (counters[i] % per_block)];
  }
}
#endif

}  // namespace

void install_random(Kernels& kernels) {
  kernels.elementwise.op(Op::philox, uint64) = philox_loop;
#ifdef NDFUSE_SLEEF_FLOAT
  kernels.elementwise.op(Op::normal_float32, uint64) = normal_loop<float>;
  kernels.elementwise.op(Op::normal_float64, uint64) = normal_loop<double>;
#endif
}

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_random)
#endif
