// The four kinds of `Factors`, and the members of `LU`, `Cholesky`, `LDL` and `QR` that unpack
// LAPACK's storage into separate matrices.
#include "functions/linalg/factors.hpp"

#include "functions/linalg/multiply.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/sequences.hpp"

namespace ndfuse::linalg {
namespace {

using detail::Factors;

Array column_sums(const Array& a) { return sum(abs(as_dtype(a, working_dtype(a.dtype()))), {-2}); }

/// `column_sums` of the Hermitian matrices that have the lower triangles of `a`.
Array hermitian_column_sums(const Array& a) {
  return column_sums(tril(a)) + column_sums(tril(a, {-1}).mT());
}

Array unit_lower(const Array& x) { return tril(x, {-1}) + identity_like(x, x.shape(-1)); }

/// Calls `swap(matrix, step, row, other)` for each of LAPACK's interchanges, in order: at column
/// `step`, `row` was swapped with `other`. The pivots of LDL may be negative. Those come in pairs,
/// each for a 2 by 2 block of which the second row is swapped.
template <class Swap>
void for_each_swap(const Array& pivots, const Swap& swap) {
  const Array on_host = dense(on_device(pivots, {}));
  const std::int64_t n = pivots.shape(-2);
  const auto* const all = reinterpret_cast<const std::int32_t*>(evaluated_data(on_host));
  for (std::int64_t at = 0; at < pivots.size(); ++at) {
    const std::int64_t step = at % n;
    if (all[at] < 0) ++at;
    swap(at / n, step, at % n, std::abs(all[at]) - 1);
  }
}

/// The order of the rows after all the interchanges in `pivots`.
Array permutation_of(const Array& pivots) {
  const std::int64_t n = pivots.shape(-2);
  const Array order = empty(joined(batch_of(pivots), {n}), {int64, Device{}});
  order.assign(positions({}, {n}, {1}));
  auto* const rows = reinterpret_cast<std::int64_t*>(evaluated_data(order));
  for_each_swap(pivots, [&](std::int64_t matrix, std::int64_t /*step*/, std::int64_t row,
                            std::int64_t other) {
    std::swap(rows[(matrix * n) + row], rows[(matrix * n) + other]);
  });
  return on_device(order, pivots.device());
}

struct LuFactors final : Factors {
  explicit LuFactors(const Array& a)
      : packed(pivoted_factors("LU", Routine::lu, a, working_dtype(a.dtype()))) {
    describe(a, column_sums(a));
  }

  Array solve(const Array& b, Transpose trans) const override {
    const bool is_plain = trans == Transpose::ConjTrans && !is_complex(b.dtype());
    run({.routine = Routine::lu_solve, .trans = is_plain ? Transpose::Trans : trans},
        {as_dtype(packed.factors, b.dtype()), packed.values, b});
    return b;
  }
  Array pivots() const override { return signed_pivots(packed); }

  Packed packed;
};

struct CholeskyFactors final : Factors {
  explicit CholeskyFactors(const Array& a)
      : lower(
            Stack(cholesky_factor("Cholesky", a, working_dtype(a.dtype()))).column_major().array) {
    describe(a, hermitian_column_sums(a));
  }

  Array solve(const Array& b, Transpose trans) const override {
    const Stack factor = {lower, trans == Transpose::Trans};
    substitute(factor, Uplo::Lower, b);
    substitute(factor.with(Transpose::ConjTrans), Uplo::Upper, b);
    return b;
  }
  Array pivots() const override { return concat({diagonal(lower), diagonal(lower)}, {-1}); }

  Array lower;
};

/// cuSOLVER has no LDL for Hermitian matrices, so complex work is done on the host.
struct LdlFactors final : Factors {
  explicit LdlFactors(const Array& a)
      : packed(pivoted_factors("LDL", Routine::ldl, where_possible(a, a.dtype()),
                               working_dtype(a.dtype()))) {
    describe(a, hermitian_column_sums(a));
  }

  static Array where_possible(const Array& x, DType dtype) {
    return is_complex(dtype) ? on_device(x, {}) : x;
  }

  Array solve(const Array& b, Transpose trans) const override {
    const auto turned = [&](const Array& x) {
      return trans == Transpose::Trans ? conjugate(x) : x;
    };
    const Array x = where_possible(turned(b), b.dtype());
    const Array swaps = where_possible(packed.values, b.dtype());
    run({Routine::ldl_solve}, {as_dtype(where_possible(packed.factors, b.dtype()), b.dtype()),
                               as_dtype(swaps, capabilities(x).ldl_pivots), x});
    return turned(on_device(x, b.device()));
  }

  /// For each column, whether a 2 by 2 block of D starts there.
  Array block_starts() const {
    const Array in_block = packed.values(ellipsis, 0) < 0;
    return in_block & (cumulative_sum(in_block, {-1}) % 2 == 1);
  }

  /// A mask of the packed factors, true at the entries of D that are under its diagonal.
  Array couplings() const {
    const std::int64_t n = outline.shape(-1);
    return block_starts()(ellipsis, newaxis, slice()) &
           (positions(packed.values.device(), {n, n}, {1, -1}) == 1);
  }

  Array pivots() const override {
    const Array starts = block_starts();
    const Array entries = real(diagonal(packed.factors));
    const Array under = abs(diagonal(roll(packed.factors, {-1}, {-2})));
    // A block's determinant, `d1 * d2 - under^2`, is given as the two factors `other` and `under`,
    // so that no square overflows.
    const Array other = (entries / under * roll(entries, {-1}, {-1})) - under;
    const Array ends = roll(starts, {1}, {-1});
    return on_device(where(starts, other, where(ends, roll(under, {1}, {-1}), entries)),
                     outline.device());
  }

  Packed packed;
};

struct QrFactors final : Factors {
  explicit QrFactors(const Array& a) {
    const std::int64_t n = a.shape(-1);
    if (a.shape(-2) < n)
      fail<ShapeError>("QR: shape ", a.shape(), " has more columns than rows; use its transpose");
    const Packed packed = householder_factors("QR", a, working_dtype(a.dtype()));
    require_nonzero_diagonal("QR", packed.factors);
    q = expanded_q(packed, n);
    r = column_copy(triu(packed.factors(ellipsis, slice(0, n), slice())), q.dtype());
    scales = packed.values(ellipsis, 0);
    describe(a, column_sums(r));
  }

  Array solve_square(const Array& b, Transpose trans) const override {
    substitute(Stack(r).with(trans), trans == Transpose::NoTrans ? Uplo::Upper : Uplo::Lower, b);
    return b;
  }
  Array solve(const Array& b, Transpose trans) const override {
    if (trans == Transpose::NoTrans) return solve_square(multiplied(adjoint(q), b), trans);
    return multiplied(trans == Transpose::Trans ? conjugate(q) : q, solve_square(b, trans));
  }
  /// A reflector of scale `t` has the determinant `-t / conj(t)`.
  Array pivots() const override {
    return diagonal(r) * where(scales == 0, 1, -square(sign(scales)));
  }

  Array q;
  Array r;
  Array scales;
};

template <class Kind>
std::shared_ptr<const Factors> factored(std::string_view op, const Array& a) {
  const ApiCall call(op, a);
  std::same_as<Kind, QrFactors> ? require_matrices(op, a) : require_square(op, a);
  auto factors = autodiff::untraced([&] { return std::make_shared<Kind>(a); });
  const bool is_hermitian = std::same_as<Kind, CholeskyFactors> || std::same_as<Kind, LdlFactors>;
  if (is_traced(a)) factors->traced_matrix.emplace(is_hermitian ? mirrored(a) : a);
  return factors;
}

/// Runs the public function `op`, which returns `part(factors)`. The result is a copy, so that no
/// write reaches the factors. Its rule is `make_rule()`.
template <class Kind, class Part>
Array part_of(std::string_view op, const Factors& factors, const std::function<Rule()>& make_rule,
              const Part& part) {
  const auto forward = [&] {
    return cast_copy(on_device(part(static_cast<const Kind&>(factors)), factors.outline.device()),
                     factors.dtype);
  };
  return invoke(op, {}, [&] {
    return autodiff::with_rule({factors.matrix()}, forward,
                               [&](const Array& /*result*/) { return make_rule(); });
  });
}

/// The rule of a factor that `function` also computes.
std::function<Rule()> rule_as(const Factors& factors, Array (*function)(const Array&)) {
  return [&factors, function]() -> Rule {
    return [function, saved = std::vector{Saved(factors.matrix())}](autodiff::Backward& step) {
      autodiff::pull_back_through([&](const Arrays& a) { return Arrays{function(a[0])}; }, saved,
                                  step);
    };
  };
}

Rule no_ldl_rule() { return autodiff::missing_rule("A factor of LDL"); }

}  // namespace

LU::LU(const Array& a) : Factorization(factored<LuFactors>("LU", a)) {}
Cholesky::Cholesky(const Array& a) : Factorization(factored<CholeskyFactors>("Cholesky", a)) {}
LDL::LDL(const Array& a) : Factorization(factored<LdlFactors>("LDL", a)) {}
QR::QR(const Array& a) : Factorization(factored<QrFactors>("QR", a)) {}

Array LU::L() const {
  return part_of<LuFactors>(
      "L", factors(), [&] { return lu_rule(*this, false); },
      [](auto& lu) { return unit_lower(lu.packed.factors); });
}

Array LU::U() const {
  return part_of<LuFactors>(
      "U", factors(), [&] { return lu_rule(*this, true); },
      [](auto& lu) { return triu(lu.packed.factors); });
}

Array LU::permutation() const {
  const ApiCall call("permutation");
  return permutation_of(static_cast<const LuFactors&>(factors()).packed.values);
}

Array Cholesky::L() const {
  const auto rule = rule_as(factors(), [](const Array& a) { return cholesky(a); });
  return part_of<CholeskyFactors>("L", factors(), rule, [](auto& own) { return own.lower; });
}

// LAPACK does not apply an interchange to the columns of L before it, so that is done here.
Array LDL::L() const {
  return part_of<LdlFactors>("L", factors(), no_ldl_rule, [](const LdlFactors& ldl) {
    const Array lower = cast_copy(on_device(where(ldl.couplings(), 0, ldl.packed.factors), {}),
                                  ldl.packed.factors.dtype(), Order::c);
    std::byte* const data = evaluated_data(lower);
    const std::int64_t n = lower.shape(-1);
    const std::int64_t item = itemsize(lower.dtype());
    for_each_swap(ldl.packed.values, [&](std::int64_t matrix, std::int64_t step, std::int64_t row,
                                         std::int64_t other) {
      const auto start_of = [&](std::int64_t i) { return data + (((matrix * n) + i) * n * item); };
      if (row != other)
        std::swap_ranges(start_of(row), start_of(row) + (step * item), start_of(other));
    });
    return unit_lower(lower);
  });
}

Array LDL::D() const {
  return part_of<LdlFactors>("D", factors(), no_ldl_rule, [](const LdlFactors& ldl) {
    const Array under = where(ldl.couplings(), ldl.packed.factors, 0);
    Array blocks = under + adjoint(under);
    diagonal(blocks).assign(real(diagonal(ldl.packed.factors)));
    return blocks;
  });
}

Array LDL::permutation() const {
  const ApiCall call("permutation");
  return on_device(permutation_of(static_cast<const LdlFactors&>(factors()).packed.values),
                   factors().outline.device());
}

Array QR::Q() const {
  const auto rule = rule_as(factors(), [](const Array& a) { return qr(a).Q; });
  return part_of<QrFactors>("Q", factors(), rule, [](auto& qr) { return qr.q; });
}

Array QR::R() const {
  const auto rule = rule_as(factors(), [](const Array& a) { return qr(a).R; });
  return part_of<QrFactors>("R", factors(), rule, [](auto& qr) { return qr.r; });
}

}  // namespace ndfuse::linalg
