// A compressed operand gives the bits that the dense one does, wherever its blocks end.
#include "core/layout.hpp"
#include "support.hpp"

namespace ndfuse::test {
namespace {

Array random_view(const Array& x, std::uint64_t seed) {
  Random random(seed);
  std::vector<Index> part;
  part.reserve(x.shape().size());
  for (int axis = 0; axis < x.ndim(); ++axis) {
    part.emplace_back(random.pick<Slice>(
        {slice(), slice(), slice(1, none), slice(none, none, -1), slice(none, none, 3)}));
  }
  return permute_dims(x.index(part), random.permutation(x.shape().size()));
}

void expect_same_results(const Array& dense, const Array& packed, std::uint64_t seed) {
  const Array a = random_view(dense, seed);
  const Array b = random_view(packed, seed);
  ASSERT_EQ(b.kind(), b.size() > 0 ? ArrayKind::compressed : ArrayKind::empty);
  EXPECT_TRUE(same_bits(copy(b), a));
  EXPECT_TRUE(same_bits((b * flip(b)) + a, (a * flip(a)) + a));
  EXPECT_TRUE(same_bits(sum(b * 2), sum(a * 2)));
  for (int axis = 0; axis < a.ndim(); ++axis) {
    const SumOptions along = {.axis = axis, .keepdims = true};
    EXPECT_TRUE(same_bits(b * sum(b, along), a * sum(a, along)));
  }
}

TEST(Compressed, PassesGiveTheBitsOfDenseOperands) {
  Random random(1);
  for (ir::Backend* backend : {simd_backends().front(), &reference_backend()}) {
    for (int round = 0; round < rounds(150) && !HasFailure(); ++round) {
      const Engine engine(*backend);
      if (random.one_in(2)) Engine::shrink_limits(70);
      env().set_max_threads(random.pick<int>({1, 3}));
      tuning.block_bytes = random.pick<std::int64_t>({64, 1024, 16384});
      tuning.decoded_bytes = tuning.block_bytes * random.pick<std::int64_t>({1, 3, 100});
      const Array x =
          copy(random.array(random.shape(6000), random.dtype(), true), {.order = Order::c});
      SCOPED_TRACE(testing::Message() << "round " << round << ": " << x.dtype() << x.shape());
      expect_same_results(x, compress(x, {random.pick<Codec>({Codec::zstd, Codec::lz4})}), round);
    }
  }
}

TEST(Compressed, ItCanBeReadButNotWritten) {
  const Array x = compress(arange(100'000));
  EXPECT_EQ((x.read<std::int64_t, 1>()(99'999)), 99'999);
  EXPECT_ERROR(Error, (x.write<std::int64_t, 1>()), "read-only");
  EXPECT_ERROR(Error, x(0).assign(1), "read-only");
}

TEST(Compressed, ThreadsShareOne) {
  const Array x = compress(arange(300'000));
  on_threads(4, [&](int thread) {
    EXPECT_EQ(sum(x + thread).item<std::int64_t>(), 300'000LL * (299'999 + (2 * thread)) / 2);
  });
}

TEST(Compressed, ItsMemoryIsChargedAndGivenBack) {
  const Tenant tenant;
  {
    const Array x = compress(arange(1'000'000));
    EXPECT_GE(tenant.context.device_counter({}), compression_info(x).compressed_bytes);
    EXPECT_LT(tenant.context.device_counter({}), x.nbytes() / 20);
  }
  EXPECT_EQ(tenant.context.device_counter({}), 0);
}

}  // namespace
}  // namespace ndfuse::test
