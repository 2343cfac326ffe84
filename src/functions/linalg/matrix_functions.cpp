// `matrix_power`, and `expm` by scaling and squaring: N. J. Higham, SIAM J. Matrix Anal. Appl. 26
// (2005), with the scale of A. H. Al-Mohy and N. J. Higham, ibid. 31 (2009). The matrix is halved
// until a Padé approximant is accurate, and the result is squared once for each halving.

#include "functions/array/complex_parts.hpp"
#include "functions/linalg/checks.hpp"
#include "functions/linalg/multiply.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::linalg {
namespace {

constexpr int degree = 13;

/// The coefficients of the Padé approximant's numerator, from the constant term up. They are
/// computed as integers, and then scaled by a power of two so that the first is near 1.
constexpr auto coefficients = [] {
  std::array<double, degree + 1> all = {};
  std::uint64_t value = 1;
  for (int j = degree; j >= 0; --j) {
    all[j] = static_cast<double>(value) * 0x1p-56;
    value = value * j * (2 * degree - j + 1) / (degree - j + 1);
  }
  return all;
}();

Array norm_1(const Array& x) { return matrix_norm(x, {.keepdims = true, .ord = 1.0}); }

struct EvenPowers {
  explicit EvenPowers(const Array& a)
      : second(multiplied(a, a)),
        fourth(multiplied(second, second)),
        sixth(multiplied(fourth, second)) {}

  /// `c[first] * I + c[first + 2] * a^2 + ... + c[first + 12] * a^12`, for the `coefficients` c.
  Array polynomial(int first) const {
    const auto terms = [&](int from) {
      return (coefficients[from + 6] * sixth) + (coefficients[from + 4] * fourth) +
             (coefficients[from + 2] * second);
    };
    return multiplied(sixth, terms(first + 6)) + terms(first) +
           (coefficients[first] * identity_like(sixth, sixth.shape(-1)));
  }

  Array second;
  Array fourth;
  Array sixth;
};

/// How many times each matrix has to be halved. Its norm alone would ask for too many halvings if
/// the matrix is far from normal, and each one costs accuracy.
Array halvings(const Array& a, const EvenPowers& powers) {
  // The greatest norm at which the approximant's backward error is one rounding.
  constexpr double reach = 4.25;
  // The logarithm of that error's leading coefficient, 13!^2 / (26! 27!), over 2^-53.
  constexpr double log2_error = -116.447 + 53;
  const Array norm = norm_1(a);
  const Array by_norm = ceil(log2(norm / reach));
  const Array growth =
      maximum(pow(norm_1(powers.fourth), 0.25), pow(norm_1(powers.sixth), 1.0 / 6));
  const Array by_growth = ceil(log2(growth / reach));
  // Cancellation may hide large terms, which a power of the moduli shows.
  const Array moduli = copy(abs(a) / norm);
  Array sums = sum(moduli, {.axis = -2, .keepdims = true});
  for (int power = 1; power <= 2 * degree; ++power) sums = multiplied(sums, moduli);
  const Array by_terms =
      ceil(log2(norm) + ((log2(max(sums, {-1, true})) + log2_error) / (2 * degree)));
  const Array wanted = maximum(by_growth, by_terms);
  return clip(where(wanted < by_norm, wanted, by_norm), 0, 1023);
}

/// The sum of those terms of `a @ b` that have a factor which has overflowed, for real matrices.
/// Such a factor stands for a finite number, so a term in which it meets 0 is 0.
Array overflowed_terms(const Array& a, const Array& b) {
  const auto signs = [](const Array& x) { return where(isnan(x), 0, sign(x)); };
  const auto marks = [](const Array& x) { return as_dtype(x != 0, float64); };
  const auto total = [&](const auto& of) {
    return multiplied(where(isfinite(a), 0, of(a)), of(b)) +
           multiplied(of(a), where(isfinite(b), 0, of(b)));
  };
  const Array count = total(marks);
  const Array balance = total(signs);
  return where(count == 0, 0, where(abs(balance) == count, balance * infinity, not_a_number));
}

/// `overflowed_terms` of `x @ x`, for a real or complex `x`.
Array overflowed_terms(const Array& x) {
  if (!is_complex(x.dtype())) return overflowed_terms(x, x);
  const Array re = real(x);
  const Array im = imag(x);
  return from_parts(overflowed_terms(re, re) - overflowed_terms(im, im),
                    overflowed_terms(re, im) + overflowed_terms(im, re));
}

Array finite_parts(const Array& x) {
  if (is_complex(x.dtype())) return from_parts(finite_parts(real(x)), finite_parts(imag(x)));
  return where(isfinite(x), x, 0);
}

/// `I + rest`, with each matrix squared as often as `times` says. `most` is the greatest of
/// `times`. Each 1 of `I` is kept apart until its entry of `rest` is far from 0, or else the slow
/// modes of a stiff matrix would round away. With `overflows`, an entry that overflows spoils only
/// the entries that depend on it.
Array squared(Array rest, const Array& times, std::int64_t most, bool overflows) {
  const Array identity = identity_like(rest, rest.shape(-1));
  Array apart = ones({1, rest.shape(-1)}, {bool_, rest.device()});
  for (std::int64_t done = 0; done < most; ++done) {
    const Array joins = apart & (abs(diagonal(rest)(ellipsis, newaxis, slice())) > 0.5);
    rest = rest + (identity * joins);
    apart = apart ^ joins;
    const Array finite = overflows ? finite_parts(rest) : rest;
    const Array cross = where(apart, finite, 0) + where(apart.mT(), finite, 0);
    Array next = multiplied(finite, finite) + cross;
    if (overflows) next = next + overflowed_terms(rest + (identity * apart));
    rest = where(times > done, next, rest);
  }
  return rest + (identity * apart);
}

/// Replaces the NaNs of `result` in which overflows of both signs met by infinities of the right
/// sign. To find the signs it squares `root` again, and rescales at each step so that the greatest
/// entries stay in range.
Array with_signs(const Array& result, Array root, const Array& times, std::int64_t most) {
  Array log2_unit = zeros_like(times);
  for (std::int64_t done = 0; done < most; ++done) {
    const Array next = multiplied(root, root);
    const Array size = max(abs(next), {{-2, -1}, true});
    root = where(times > done, next / size, root);
    log2_unit = where(times > done, (2 * log2_unit) + log2(size), log2_unit);
  }
  const auto signed_part = [&](const Array& part, const Array& scaled) {
    return where(isnan(part) & (log2(abs(scaled)) + log2_unit >= 1024), scaled * infinity, part);
  };
  if (!is_complex(result.dtype())) return signed_part(result, root);
  return from_parts(signed_part(real(result), real(root)), signed_part(imag(result), imag(root)));
}

}  // namespace

Array matrix_power(const Array& x, std::int64_t n) {
  return invoke("matrix_power", {x}, [&] {
    require_square("matrix_power", x);
    const DType dtype = n < 0 ? inexact_dtype(x.dtype()) : x.dtype();
    if (n == 0) return copy(broadcast_to(identity_like(x, x.shape(-1)), x.shape()), {Order::c});
    Array base = as_dtype(x, is_half(dtype) ? float32 : dtype);
    if (n < 0) base = inv(base);
    std::optional<Array> power;
    for (std::uint64_t rest = n < 0 ? -static_cast<std::uint64_t>(n) : n; rest != 0; rest /= 2) {
      if (rest % 2 != 0) power = power ? multiplied(*power, base) : base;
      if (rest > 1) base = multiplied(base, base);
    }
    const Array result = power.value_or(base);
    return n == 1 ? copy(x) : as_dtype(result, dtype);
  });
}

Array expm(const Array& x) {
  return invoke("expm", {x}, [&] {
    require_square("expm", x);
    require_fitting("expm", {Routine::lu}, x);
    require_finite("expm", x);
    const DType dtype = inexact_dtype(x.dtype());
    if (x.size() == 0) return cast_copy(x, dtype);
    Array a = as_dtype(x, result_type(dtype, float64));
    // A lower triangular matrix is transposed. Otherwise the solve would swap its rows, and leave
    // rounding errors above its diagonal.
    const Array is_lower = !any(triu(a, {1}), {{-2, -1}, true});
    a = copy(where(is_lower, a.mT(), a));
    const Array given = a;
    EvenPowers powers(a);
    const Array squarings = halvings(a, powers);
    const auto most = max(squarings).item<std::int64_t>();
    if (most > 0) {
      a = a * pow(2, -squarings);
      powers = EvenPowers(a);
    }
    const Array odd = multiplied(a, powers.polynomial(1));
    // The approximant is `inv(even - odd) @ (even + odd)`. `rest` is that less the identity.
    const Array rest = solve(powers.polynomial(0) - odd, 2 * odd);
    Array result = squared(rest, squarings, most, false);
    if (!all(isfinite(result))) {
      const Array identity = identity_like(a, a.shape(-1));
      result = with_signs(squared(rest, squarings, most, true), rest + identity, squarings, most);
      // A complex number that overflows loses its angle. But for a triangular matrix, the result's
      // diagonal is known: it is the exponential of each diagonal entry.
      const Array is_triangle = all(tril(given, {-1}) == 0, {{-2, -1}, true});
      result = where(is_triangle & (identity == 1), exp(given), result);
    }
    return as_dtype(where(is_lower, result.mT(), result), dtype);
  });
}

}  // namespace ndfuse::linalg
