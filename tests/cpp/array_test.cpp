// The C++ surface: creation, views, access, printing and errors.
#include <limits>
#include <sstream>

#include "support.hpp"

namespace ndfuse::test {
namespace {

using Values = std::vector<double>;

// What would silently do the wrong thing must not compile.
template <class A>
concept RebindsAView = requires(A x) { x(0) = x; } || requires(A x, View row) { row = x; };
template <class A>
concept AssignsToATemporary = requires(A x) { x + x = x; };
template <class A>
concept TakesABareAxis = requires(A x) { nd::max(x, 0); } || requires(A x) { nd::sum(x, 0); };
template <class I>
concept Indexes = requires(Array x, I index) { x(index); };
static_assert(!RebindsAView<Array> && !AssignsToATemporary<Array> && !TakesABareAxis<Array>);
static_assert(Indexes<int> && Indexes<std::size_t> && !Indexes<bool> && !Indexes<double>);
static_assert(!std::convertible_to<Array, bool> && !std::convertible_to<Array, double>);
static_assert(!std::convertible_to<double, Array> && !std::convertible_to<Values, Array>);
static_assert(std::same_as<decltype(std::declval<Array>().read<float, 1>()(0)), const float&>);
static_assert(std::is_nothrow_move_constructible_v<Array>);

TEST(Array, DescribesItself) {
  const Array x = zeros({2, 3, 4}, {.dtype = int16, .order = Order::f});
  EXPECT_EQ(x.dtype(), int16);
  EXPECT_EQ(x.strides(), Strides({1, 2, 6}));
  EXPECT_EQ(x.shape(-1), 4);
  EXPECT_EQ(x.nbytes(), 48);
  EXPECT_EQ(x.kind(), ArrayKind::dense);
  EXPECT_TRUE(x.is_contiguous(Order::f) && !x.is_contiguous(Order::c));
  EXPECT_EQ((x + 1).strides(), x.strides());
  EXPECT_EQ(zeros({3, 0}).kind(), ArrayKind::empty);
}

TEST(Array, DefaultAndMovedFromAreEmpty) {
  Array x = ones({3});
  const Array y = std::exchange(x, Array());
  EXPECT_EQ((x + 1).shape(), Shape({0}));
  EXPECT_EQ(sum(x).item<double>(), 0);
  EXPECT_EQ(values(y), Values({1, 1, 1}));
}

TEST(Array, RankRunsFrom0To32) {
  Shape shape = Shape::filled(max_rank, 1);
  for (std::size_t axis = 0; axis < shape.size(); axis += 2) shape[axis] = 2;
  const Array x = reshape(arange(1 << 16), shape);
  EXPECT_EQ(sum(x.T() + reshape(x, x.T().shape())).item<std::int64_t>(), 65535LL * 65536);
  EXPECT_EQ((asarray(2) * asarray(3.5)).item<double>(), 7);
  EXPECT_ERROR(ShapeError, x(newaxis), "33", "32");
  EXPECT_ERROR(ShapeError, expand_dims(x, 0), "33", "32");
}

TEST(Array, CreationFunctions) {
  EXPECT_EQ(values(arange(5, 0, -2)), Values({5, 3, 1}));
  EXPECT_EQ(values(linspace(0, 1, 5)), Values({0, 0.25, 0.5, 0.75, 1}));
  EXPECT_EQ(values(eye(2, 3, {.k = 1})), Values({0, 1, 0, 0, 0, 1}));
  EXPECT_TRUE(same_bits(full({2}, true), asarray(std::vector{true, true})));
  EXPECT_TRUE(same_bits(asarray({{1, 2}, {3, 4}}).T(), asarray({{1, 3}, {2, 4}})));
  EXPECT_EQ(to_vector<int>(asarray({{1.9, 2.0}, {3.0, -4.9}}).T()), std::vector({1, 3, 2, -4}));
}

TEST(Array, ZerosAreZeroInReusedMemory) {
  for (int round = 0; round < 3; ++round) {
    const Array x = zeros({1 << 16});
    EXPECT_EQ(count_nonzero(x).item<int>(), 0);
    x.assign(1);
  }
}

TEST(Array, ViewsWriteThrough) {
  const Array x = zeros({3, 4});
  x(1).assign(1);
  x(ellipsis, slice(none, none, -2)) += asarray({10, 20});
  reshape(x, {-1})(0).assign(7);
  x.T()(2, -1).assign(5);
  EXPECT_EQ(values(x), Values({7, 20, 0, 10, 1, 21, 1, 11, 0, 20, 5, 10}));
}

TEST(Array, ScalarsAreWeakAndExact) {
  EXPECT_EQ((ones({2}, {.dtype = float32}) * 0.5).dtype(), float32);
  EXPECT_EQ((ones({2}, {.dtype = uint8}) + 1).dtype(), uint8);
  EXPECT_EQ((ones({2}, {.dtype = uint8}) + 0.5).dtype(), float64);
  constexpr std::uint64_t top = std::numeric_limits<std::uint64_t>::max();
  EXPECT_EQ((zeros({}, {.dtype = uint64}) + top).item<std::uint64_t>(), top);
  EXPECT_TRUE(asarray(std::uint64_t{1} << 63U) > asarray(std::numeric_limits<std::int64_t>::max()));
}

TEST(Array, GuardsIndexStridedArrays) {
  const Array x = reshape(arange(6.0), {2, 3});
  const Array flipped = flip(x, {.axis = 1}).T();
  EXPECT_EQ((flipped.read<double, 2>()(0, 1)), 5);
  flipped.write<double, 2>()(2, 1) = 30;
  EXPECT_EQ(x(1, 0).item<double>(), 30);
  EXPECT_ERROR(DTypeError, (x.read<float, 2>()), "float64", "float32");
  EXPECT_ERROR(ShapeError, (x.read<double, 1>()), "(2, 3)");
  EXPECT_ERROR(ArgumentError, (broadcast_to(x, {2, 2, 3}).write<double, 3>()), "read-only");
}

TEST(Array, AGuardKeepsItsMemoryAlive) {
  const auto guard = (arange(large) * 2).read<std::int64_t, 1>();
  const Array other = zeros({large}, {.dtype = int64});
  EXPECT_EQ(guard(large - 1), 2 * (large - 1));
}

TEST(Array, WrapsTheCallersMemory) {
  auto memory = std::make_shared<Values>(Values{1, 2, 3, 4, 5, 6});
  const std::weak_ptr<Values> watch = memory;
  {
    const Array x = wrap(memory->data() + 4, {3, 2}, {.strides = Strides{-2, 1}, .owner = memory});
    x(0) *= 10;
    EXPECT_EQ(*memory, Values({1, 2, 3, 4, 50, 60}));
    EXPECT_TRUE(wrap(std::as_const(*memory).data(), {6}).is_read_only());
    EXPECT_TRUE(wrap(memory->data(), {3, 3}, {.strides = Strides{1, 1}}).is_read_only());
    memory.reset();
    EXPECT_EQ(values(x), Values({50, 60, 3, 4, 1, 2}));
  }
  EXPECT_TRUE(watch.expired());
}

TEST(Array, WrapRefusesWhatCannotBeMemory) {
  Values memory(4);
  EXPECT_ERROR(ArgumentError, wrap(nullptr, float64, {2}), "null");
  EXPECT_ERROR(ArgumentError, wrap(reinterpret_cast<char*>(memory.data()) + 1, float64, {2}),
               "aligned");
  EXPECT_ERROR(ShapeError, wrap(memory.data(), {2}, {.strides = Strides{1, 1}}), "(1, 1)");
  EXPECT_ERROR(ShapeError, wrap(memory.data(), {4}, {.strides = Strides{1LL << 62U}}), "address");
}

TEST(Array, Prints) {
  std::ostringstream out;
  out << asarray({{1.5, -2.0}, {3.0, 40.25}}) << ' ' << Shape{3} << ' ' << bfloat16;
  EXPECT_EQ(out.str(), "[[ 1.5  -2.  ]\n [ 3.   40.25]] (3,) bfloat16");
  EXPECT_EQ(to_string(arange(2000)), "[   0    1    2 ... 1997 1998 1999]");
  EXPECT_EQ(repr(asarray({0.1F})), "Array([0.1], dtype=float32)");
}

TEST(Errors, ComeFromTheWrongCallAndNameTheValues) {
  const Array x = ones({large, 3}) * 2;
  constexpr std::int64_t huge = std::int64_t{1} << 40U;
  EXPECT_ERROR(ShapeError, x + ones({4}), "add", "(5000, 3)", "(4,)");
  EXPECT_ERROR(ShapeError, reshape(x, {7, -1}), "(5000, 3)", "(7, -1)");
  EXPECT_ERROR(ShapeError, zeros({huge, huge}), "1099511627776");
  EXPECT_ERROR(ShapeError, broadcast_to(asarray(1), {huge, 1}) + broadcast_to(asarray(1), {huge}),
               "too large");
  EXPECT_ERROR(ShapeError, zeros({-1}), "(-1,)");
  EXPECT_ERROR(ShapeError, (void)static_cast<bool>(x), "any or all");
  EXPECT_ERROR(AxisError, sum(x, {.axis = 2}), "sum", "axis 2", "rank 2");
  EXPECT_ERROR(AxisError, sum(x, {.axis = {1, -1}}), "twice");
  EXPECT_ERROR(IndexingError, x(0, 3), "index 3", "axis 1", "length 3");
  EXPECT_ERROR(IndexingError, x(std::numeric_limits<std::size_t>::max()), "out of range");
  EXPECT_ERROR(IndexingError, x(0, 0, 0), "3 indices");
  EXPECT_ERROR(ArgumentError, x(slice(0, 1, 0)), "step");
  EXPECT_ERROR(DTypeError, x & x, "bitwise_and", "float64");
  EXPECT_ERROR(DTypeError, astype(x * std::complex(0.0, 1.0), float64), "imaginary");
  EXPECT_ERROR(RangeError, astype(x, uint8) + 300, "300", "uint8");
  EXPECT_ERROR(DeviceError, parse_device("gpu"), "gpu");
  EXPECT_TRUE(x.is_pending());
}

TEST(Errors, ARefusedWriteChangesNothing) {
  const Array x = arange(large);
  EXPECT_ERROR(ShapeError, x.assign(ones({3})), "(3,)", "(5000,)");
  EXPECT_ERROR(ShapeError, x += ones({2, large}, {.dtype = int64}), "(2, 5000)");
  EXPECT_ERROR(DTypeError, x /= 2, "float64", "int64");
  EXPECT_ERROR(RangeError, x.assign(std::uint64_t{1} << 63U), "9223372036854775808");
  EXPECT_ERROR(ArgumentError, broadcast_to(x, {2, large})(0).assign(0), "read-only");
  EXPECT_TRUE(same_bits(x, arange(large)));
}

TEST(Errors, ValuesNeverThrow) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Array x =
      asarray({infinity, -infinity, std::numeric_limits<double>::quiet_NaN(), 1e30, -1.5});
  EXPECT_EQ(values(astype(x, int8)), Values({127, -128, 0, 127, -1}));
  EXPECT_EQ(values(astype(x, uint16)), Values({65535, 0, 0, 65535, 0}));
}

TEST(Array, PlainFloatsAloneGiveFloat32) {
  const Array mask = asarray({true, false});
  EXPECT_EQ(where(mask, 0.F, -1e9F).dtype(), float32);
  EXPECT_EQ(asarray(1.F).dtype(), float32);
  EXPECT_EQ(where(mask, 0.F, -1e9).dtype(), float64);
  EXPECT_EQ((ones({2}) * 2.F).dtype(), float64);
  EXPECT_EQ((ones({2}, {float16}) * 2.F).dtype(), float16);
}

}  // namespace
}  // namespace ndfuse::test
