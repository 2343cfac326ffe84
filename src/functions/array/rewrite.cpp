// The rewrites: exact comparisons of integers, powers with simple exponents, and division by a
// power of two.
#include "functions/array/rewrite.hpp"

#include <algorithm>
#include <cmath>

#include "functions/array/common.hpp"

namespace ndfuse {
namespace {

/// The result of the comparison `op` on two values that are known to differ.
bool outcome(Op op, bool left_is_less) {
  if (op == Op::equal || op == Op::not_equal) return op == Op::not_equal;
  return (op == Op::less || op == Op::less_equal) == left_is_less;
}

/// Compares exactly where no integer dtype holds both sides: uint64 with a signed array, or an
/// array with a scalar that is out of its range.
std::optional<Array> compare_integers(Op op, DType dtype, const Operand& a, const Operand& b) {
  const Array* left = a.array();
  const Array* right = b.array();
  if (left != nullptr && right != nullptr) {
    if (dtype != float64 || !is_integer(left->dtype()) || !is_integer(right->dtype())) return {};
    // One side is uint64 and the other signed, and no integer dtype holds both.
    broadcast(ops::row(op).info.name, left->shape(), right->shape());
    const bool left_signed = is_signed(left->dtype());
    const Array x1 = as_dtype(*left, uint64);
    const Array x2 = as_dtype(*right, uint64);
    return where((left_signed ? *left : *right) < 0, outcome(op, left_signed),
                 ndfuse::apply(op, std::array<Operand, 2>{x1, x2}));
  }
  const Array* array = left != nullptr ? left : right;
  const Scalar& scalar = left != nullptr ? b.scalar() : a.scalar();
  if (array == nullptr || !is_integer(dtype) || fits(scalar, dtype)) return {};
  const bool left_is_less = (scalar.real() > 0) == (array == left);
  // The result is all true or all false. Comparing the array with itself gives that, in the right
  // shape and order.
  return outcome(op, left_is_less) ? equal(*array, *array) : not_equal(*array, *array);
}

std::optional<Array> power(DType dtype, const Array& base, const Scalar& exponent) {
  if (exponent.imag() != 0) return {};
  const double n = exponent.real();
  if (is_integer(dtype) && n < 0) {
    fail<ArgumentError>("pow: ", dtype, " to the negative power ", exponent,
                        " is not an integer; use a float base or exponent");
  }
  if (!is_rewritten_power(dtype, n)) return {};
  return power_by_formula(as_dtype(base, dtype), n);
}

/// Division by a power of two as multiplication by its reciprocal, which gives the same bits. The
/// bound on the exponent keeps that reciprocal a normal float32.
std::optional<Array> quotient(DType dtype, const Array& x, const Scalar& divisor) {
  int exponent = 0;
  const bool power_of_two = std::fabs(std::frexp(divisor.real(), &exponent)) == 0.5;
  if (x.dtype() != dtype || (dtype != float32 && dtype != float64) || !power_of_two ||
      std::abs(exponent) > 100) {
    return {};
  }
  return x * (1 / divisor.real());
}

}  // namespace

bool is_rewritten_power(DType dtype, double exponent) noexcept {
  // Each of these has a formula that keeps within the error bound of `pow`.
  constexpr std::array of_floats = {-1.0, -0.5, 0.5, 1.5, 3.0, 4.0};
  if (exponent == 1 || exponent == 2) return true;
  if (is_integer(dtype)) return exponent < 0;
  return (dtype == float32 || dtype == float64) && std::ranges::count(of_floats, exponent) != 0;
}

std::optional<Array> rewrite(Op op, DType dtype, const Operand& a, const Operand& b) {
  if (ops::row(op).rule == ops::Rule::comparison) return compare_integers(op, dtype, a, b);
  if (a.array() == nullptr || b.array() != nullptr) return {};
  if (op == Op::pow) return power(dtype, *a.array(), b.scalar());
  if (op == Op::divide) return quotient(dtype, *a.array(), b.scalar());
  return {};
}

}  // namespace ndfuse
