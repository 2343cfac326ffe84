// A write that nothing could see, or a value that its type cannot hold, throws or does not compile.
#include <limits>

#include "support.hpp"

namespace ndfuse::test {
namespace {

using Values = std::vector<double>;

template <class A>
concept RebindsAPart =
    requires(A x) { unstack(x)[0] = x; } || requires(A x) { split(x, 2).at(0) = x; } ||
    requires(A x) { split(x, {1}).front() = x; } ||
    requires(A x) { broadcast_arrays({x, x}).back() = x; };
template <class A>
concept OutlivesItsGuard = requires(A x) { x.template write<double, 1>().data(); } ||
                           requires(A x) { x.template read<double, 1>().data(); };
static_assert(!RebindsAPart<Array> && !OutlivesItsGuard<Array>);

TEST(LostWrites, ATemporaryCopyIsNoDestination) {
  for (const std::int64_t n : {4, 200}) {
    const Array x = ones({n, n});
    const Array z = ones({n}, {.dtype = complex128});
    const Array rows = asarray({0, 1});
    const SparseArray a = sparse::csr_array(x);
    const std::vector<std::function<void()>> writes = {
        [&] { take(x, rows) += 1; },
        [&] { take(x, rows) *= rows; },
        [&] { real(z).assign(1); },
        [&] { (x + 1).update(Op::add, x); },
        [&] { x(rows).T().assign(1); },
        [&] { x(rows).mT()(0)(slice(0, 1)) -= 1; },
        [&] { reshape(x.T(), {-1}).assign(0); },
        [&] { linalg::diagonal(flip(squeeze(expand_dims(x(rows), 0), 0))) += 1; },
        [&] { unstack(x(rows))[0].assign(2); },
        [&] { subarrays(x(rows), 1)[0] += 1; },
        [&] { imag(z).write<double, 1>()(0) = 1; },
        [&] { set_at(real(z), {rows}, 2); },
        [&] { add_at(x(rows), {rows}, 2); },
        [&] { blas::scal(2, real(z)); },
        [&] { blas::gemm(x, x, copy(x)); },
        [&] { a.diagonal() += 1; },
        [&] { a.toarray()(0, 0).assign(2); },
        [&] { a.tocsc().data() *= 2; }};
    for (std::size_t i = 0; i < writes.size(); ++i)
      EXPECT_ERROR(ArgumentError, writes[i](), "temporary copy") << i;
    EXPECT_TRUE(all(x == 1));
  }
}

TEST(LostWrites, ATemporaryViewIsOne) {
  const Array x = zeros({2, 2});
  reshape(x, {-1})(0) += 1;
  unstack(x.T())[1](0).assign(2);
  flip(x)(0)(1).assign(3);
  blas::axpy(4, ones({1}), split(x(1), 2).back());
  EXPECT_EQ(values(x), Values({1, 2, 3, 4}));

  const SparseArray a = sparse::csr_array(x);
  a.T().data() *= 2;
  EXPECT_EQ(values(a.data()), Values({2, 4, 6, 8}));

  Values outside = {0, 0};
  wrap(outside.data(), {2})(1).assign(5);
  EXPECT_EQ(outside, Values({0, 5}));
}

TEST(LostWrites, ANamedCopyMayBeWrittenAndNamedPartsRebound) {
  const Array x = arange(4.0);
  const Array taken = take(x, asarray({3, 0}));
  taken += 1;
  EXPECT_EQ(values(taken), Values({4, 1}));
  auto parts = split(x, 2);
  parts[0] = taken;
  const std::vector<Array> plain = parts;
  EXPECT_EQ(values(concat(plain)), Values({4, 1, 2, 3}));
}

TEST(LostValues, AnIntegerTypeRefusesWhatItCannotHold) {
  constexpr std::int64_t large_value = std::int64_t{1} << 40U;
  EXPECT_ERROR(RangeError, asarray(large_value).item<int>(), "1099511627776", "int32");
  EXPECT_ERROR(RangeError, asarray(-1).item<std::size_t>(), "-1");
  EXPECT_ERROR(RangeError, full({}, ~0ULL, {.dtype = uint64}).item<std::int64_t>());
  EXPECT_ERROR(RangeError, asarray(0x1p63).item<std::int64_t>());
  EXPECT_ERROR(RangeError, asarray(std::numeric_limits<double>::quiet_NaN()).item<int>());
  EXPECT_ERROR(RangeError, to_vector<std::uint8_t>(arange(257)), "256");
  EXPECT_ERROR(RangeError, to_vector<int>(log(arange(2.0))), "inf");
  EXPECT_EQ(asarray(large_value).item<std::int64_t>(), large_value);
  EXPECT_EQ(asarray(-0x1p63).item<std::int64_t>(), std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(asarray(-128.9).item<std::int8_t>(), -128);
  EXPECT_EQ(asarray(-0.5).item<unsigned>(), 0U);
  EXPECT_EQ(to_vector<std::uint8_t>(arange(256)).back(), 255);
  EXPECT_TRUE(asarray(large_value).item<bool>());
}

}  // namespace
}  // namespace ndfuse::test
