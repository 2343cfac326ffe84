// Philox on whole vectors.
#include "ops/scalar/random.hpp"
#include "backend/cpu/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/random.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::backend::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using D = hn::ScalableTag<std::uint64_t>;
using V = hn::Vec<D>;

/// Two vectors, so that one's multiplications hide the latency of the other's.
struct Pair {
  V a;
  V b;

  HWY_INLINE Pair operator^(Pair other) const { return {hn::Xor(a, other.a), hn::Xor(b, other.b)}; }
};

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
};

#include "ops/scalar/philox_rounds.inc"

void philox_loop(void* out, const void* a, const void* b, const void* /*c*/, std::int64_t count) {
  constexpr std::int64_t lanes = hn::MaxLanes(D());
  auto* results = static_cast<std::uint64_t*>(out);
  const auto* counters = static_cast<const std::uint64_t*>(a);
  const auto* keys = static_cast<const std::uint64_t*>(b);
  std::int64_t i = 0;
  for (; i + (2 * lanes) <= count; i += 2 * lanes) {
    const Pair counter = {hn::LoadU(D(), counters + i), hn::LoadU(D(), counters + i + lanes)};
    const Pair key = {hn::LoadU(D(), keys + i), hn::LoadU(D(), keys + i + lanes)};
    const Pair zero = {hn::Zero(D()), hn::Zero(D())};
    Pair word[4] = {counter, ManyLanes::high(counter), zero, zero};
    philox_rounds<ManyLanes>(word, key, ManyLanes::high(key));
    const V low = hn::Set(D(), 0xffff'ffffU);
    hn::StoreU(hn::OrAnd(hn::ShiftLeft<32>(word[1].a), word[0].a, low), D(), results + i);
    hn::StoreU(hn::OrAnd(hn::ShiftLeft<32>(word[1].b), word[0].b, low), D(), results + i + lanes);
  }
  for (; i < count; ++i) results[i] = ops::scalar::philox(counters[i], keys[i]);
}

}  // namespace

void install_random(Kernels& kernels) { kernels.elementwise.op(Op::philox, uint64) = philox_loop; }

}  // namespace ndfuse::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_random)
#endif
