// Replaces some binary ops by others, such as `x**2` by `square(x)`. `apply` tries this before it
// invokes `Elementwise`.
#pragma once

#include <cmath>
#include <limits>
#include <optional>

#include "elementwise/table.hpp"
#include "ndfuse/math.hpp"

namespace ndfuse {

/// The result of `op` by way of other ops, if those are cheaper, or are exact where promotion to
/// `dtype` is not. Otherwise nothing. This is decided when the op is recorded, so fusion cannot
/// change it.
std::optional<Array> rewrite(Op op, DType dtype, const Operand& a, const Operand& b);

/// Whether `rewrite` may give other bits for `op` than its kernel would.
constexpr bool may_be_rewritten(Op op) noexcept {
  return op == Op::pow || ops::row(op).rule == ops::Rule::comparison;
}

/// Whether `rewrite` takes a power with this real exponent.
bool is_rewritten_power(DType dtype, double exponent) noexcept;

/// What the formulas below call when they are given a number, and not an array.
namespace of_numbers {
using std::abs;
using std::sqrt;
template <std::floating_point T>
T square(T x) {
  return x * x;
}
template <std::floating_point T>
T reciprocal(T x) {
  return 1 / x;
}
template <std::floating_point T>
T positive(T x) {
  return x;
}
template <std::floating_point T>
T where(bool condition, float yes, T no) {
  return condition ? yes : no;
}
}  // namespace of_numbers

/// `x` to a power `n` that is rewritten.
template <class T>
T power_by_formula(const T& x, double n) {
  using namespace of_numbers;
  constexpr float endless = std::numeric_limits<float>::infinity();
  // Unlike sqrt, pow gives +0 for -0 and infinity for minus infinity.
  const auto root = [&] { return where(x == -endless, endless, sqrt(x) + 0); };
  if (n == 2) return square(x);
  if (n == 3) return square(x) * x;
  if (n == 4) return square(square(x));
  if (n == -1) return reciprocal(x);
  if (n == 0.5) return root();
  if (n == -0.5) return reciprocal(root());
  if (n == 1.5) return abs(x) * root();
  return positive(x);
}

}  // namespace ndfuse
