// The C++ spellings of NumPy's further functions. The Python tests hold their values to NumPy's.
#include <ndfuse/front.hpp>
#include <numbers>

#include "support.hpp"

namespace ndfuse::test {
namespace {

using Values = std::vector<double>;

TEST(Math, FormulasOfOps) {
  const Array x = asarray({-2.5, 0.125, 1250.0});
  EXPECT_EQ(values(around(x, 2)), (Values{-2.5, 0.12, 1250}));
  EXPECT_EQ(values(around(x, -2)), (Values{0, 0, 1200}));
  const auto [mantissa, exponent] = frexp(x);
  EXPECT_EQ(values(exponent), (Values{2, -2, 11}));
  EXPECT_TRUE(same_bits(ldexp(mantissa, exponent), x));
  EXPECT_EQ(values(modf(x).first), (Values{-0.5, 0.125, 0}));
  EXPECT_EQ(deg2rad(asarray({180})).item<double>(), std::numbers::pi);
  EXPECT_EQ(values(polyval(asarray({2, 0, 1}), arange(3))), (Values{1, 3, 9}));
  EXPECT_EQ(values(nan_to_num(asarray({0.0, 1.0}) / 0.0, {.nan = 7, .posinf = 8})), (Values{7, 8}));
  EXPECT_ERROR(DTypeError, ldexp(x, x), "ldexp", "float64");
}

TEST(Math, MethodsOfOps) {
  const Array x = asarray({{12, 18, 8}, {5, 15, 10}});
  EXPECT_EQ(values(reduce(Op::gcd, x, {.axis = 1})), (Values{2, 5}));
  EXPECT_EQ(values(accumulate(Op::lcm, x, {.axis = 1})), (Values{12, 36, 72, 5, 15, 30}));
  EXPECT_EQ(values(apply_outer(Op::subtract, arange(2), arange(2))), (Values{0, -1, 1, 0}));
  EXPECT_ERROR(ArgumentError, reduce(Op::subtract, x), "subtract", "associative");
  EXPECT_ERROR(ShapeError, reduce(Op::fmax, zeros({0})), "no elements");
}

TEST(Math, ProductsSlopesAndMeans) {
  const Array x = asarray({1.0, 4.0, 9.0});
  EXPECT_EQ(linalg::dot(x, x).item<double>(), 98);
  EXPECT_EQ(linalg::inner(ones({2, 3}), ones({4, 3})).shape(), (Shape{2, 4}));
  EXPECT_EQ(values(gradient(x, {.spacing = 0.5})), (Values{6, 8, 10}));
  EXPECT_EQ(trapezoid(x).item<double>(), 9);
  EXPECT_EQ(ptp(x).item<double>(), 8);
  EXPECT_EQ(average(x, asarray({2, 1, 1})).item<double>(), 3.75);
  EXPECT_ERROR(ShapeError, linalg::dot(x, ones({2})), "3", "2");
}

TEST(Numbers, GiveTheBitsOfArrays) {
  Random random(4);
  int compared = 0;
  for (const OpInfo& info : op_table()) {
    for (int round = 0; info.arity == 2 && round < 60; ++round) {
      const Array a = random.array({}, random.dtype(), true);
      const Array b = random.array({}, random.dtype(), true);
      const detail::Number x = detail::read_number(a);
      const detail::Number y = detail::read_number(b);
      const Scalar plain = random.pick<Scalar>({true, 2, 3, 4, -1, 300, 0.5, -0.5, 1.5, 2.0, 2.5});
      const detail::Number z = detail::to_number(plain, default_dtype(plain.kind()));
      const auto compare = [&](detail::NumberOperand left, detail::NumberOperand right,
                               std::array<Operand, 2> operands) {
        detail::Number result;
        if (!detail::apply_to_numbers(info.op, std::array{left, right}, result)) return;
        ++compared;
        EXPECT_TRUE(same_bits(detail::to_array(result), ndfuse::apply(info.op, operands)))
            << info.name << ' ' << a << ' ' << b << ' ' << to_string(plain);
      };
      compare({x.bytes, x.dtype, false}, {y.bytes, y.dtype, false}, {a, b});
      compare({x.bytes, x.dtype, false}, {z.bytes, z.dtype, true}, {a, plain});
      compare({z.bytes, z.dtype, true}, {y.bytes, y.dtype, false}, {plain, b});
      compare({z.bytes, z.dtype, true}, {z.bytes, z.dtype, true}, {plain, plain});
    }
  }
  EXPECT_GT(compared, 1500);
}

}  // namespace
}  // namespace ndfuse::test
