// The rules are written in public functions, and so can be differentiated again.
#include "functions/linalg/gradients.hpp"

#include "ndfuse/joining.hpp"
#include "ndfuse/sorting.hpp"
#include "primitives/derivatives.hpp"

namespace ndfuse::linalg {

using autodiff::Backward;
using autodiff::chained;

namespace {

/// Each element's row less its column.
Array offsets_in(const Array& a) {
  return positions(a.device(), {a.shape(-2), a.shape(-1)}, {1, -1});
}
Array as_row(const Array& x) { return x(ellipsis, newaxis, slice()); }
Array per_matrix(const Array& x) { return x(ellipsis, newaxis, newaxis); }
Array first_columns(const Array& a, std::int64_t count) { return a(ellipsis, slice(0, count)); }
Array product_of(const Array& a, const Array& b, const Array& c) { return matmul(matmul(a, b), c); }

/// Square matrices with `values` on their diagonals.
Array on_diagonal(const Array& values) {
  const std::int64_t n = values.shape(-1);
  return where(positions(values.device(), {n, n}, {1, -1}) == 0, as_row(values), 0);
}

/// `1 / (values[j] - values[i])` off the diagonal, and 0 on it.
Array inverse_gaps(const Array& values) {
  const Array gaps = as_row(values) - values(ellipsis, newaxis);
  return where(offsets_in(gaps) == 0, 0, 1 / gaps);
}

/// The cotangent of a lower triangle, from that of the Hermitian matrix which it stands for.
Array folded(const Array& g) {
  const Array both = g + adjoint(g);
  return where(offsets_in(g) > 0, both, where(offsets_in(g) == 0, 0.5 * both, 0));
}

/// `g @ inv(adjoint(a))`, for a triangular `a`.
Array over_adjoint(const Array& g, const Array& a, bool lower) {
  return adjoint(solve_triangular(a, adjoint(g), {.lower = lower}));
}

/// The conjugate of the matrix of cofactors, by a way that takes a singular `a`.
Array conjugate_cofactors(const Array& a) {
  const auto [u, s, vh] = svd(a);
  return per_matrix(conjugate(det(u) * det(vh))) *
         matmul(u * as_row(autodiff::products_of_others(s)), vh);
}

/// The first `count` columns of the cotangent `g`. Any others only complete a basis.
Array determined_columns(std::string_view op, const Array& g, std::int64_t count) {
  if (g.shape(-1) > count && any(g(ellipsis, slice(count, none)) != 0)) {
    fail<GradientError>(op, ": the vectors that complete a basis are not unique, and have no ",
                        "gradient; ask for the reduced factors");
  }
  return first_columns(g, count);
}

}  // namespace

Array triangle_of(const Array& a, Uplo uplo, Diag diag) {
  const Array triangle = uplo == Uplo::Lower ? tril(a) : triu(a);
  return diag == Diag::Unit ? where(offsets_in(a) == 0, 1, triangle) : triangle;
}

Array mirrored(const Array& a, Uplo uplo, bool is_hermitian) {
  const Array offsets = offsets_in(a);
  const Array whole = where(uplo == Uplo::Lower ? offsets >= 0 : offsets <= 0, a,
                            is_hermitian ? adjoint(a) : Array(a.mT()));
  return is_hermitian && is_complex(a.dtype()) ? where(offsets == 0, real(a), whole) : whole;
}

Rule inverse_rule(const Array& inverse) {
  return [saved = Saved(inverse)](Backward& step) {
    const Array turned = adjoint(*saved);
    step.give(0, -product_of(turned, step.cotangent(), turned));
  };
}

Rule pseudo_inverse_rule(const Array& a, const Array& inverse) {
  return [matrix = Saved(a), saved = Saved(inverse)](Backward& step) {
    const Array x = *matrix;
    const Array p = *saved;
    const Array g = step.cotangent();
    // Only squares of the shorter side are formed.
    const auto chain = [](const Array& left, const Array& middle, const Array& right) {
      return left.shape(-2) <= left.shape(-1) ? product_of(left, middle, right)
                                              : matmul(left, matmul(middle, right));
    };
    const Array outside_range = chain(adjoint(g), p, adjoint(p));
    const Array outside_rows = chain(adjoint(p), p, adjoint(g));
    step.give(0, (outside_range - chain(x, p, outside_range)) +
                     (outside_rows - chain(outside_rows, p, x)) - chain(adjoint(p), g, adjoint(p)));
  };
}

Rule determinant_rule(const Array& a, const Array& determinant) {
  return [matrix = Saved(a), saved = Saved(determinant)](Backward& step) {
    const Array value = *saved;
    const Array cofactors = any(value == 0) ? conjugate_cofactors(*matrix)
                                            : per_matrix(conjugate(value)) * adjoint(inv(*matrix));
    step.give(0, per_matrix(step.cotangent()) * cofactors);
  };
}

Rule log_determinant_rule(const Array& a, const Array& sign) {
  return [matrix = Saved(a), saved = Saved(sign)](Backward& step) {
    Array g = step.cotangent(1);
    if (is_complex((*saved).dtype()) && step.has(0))
      g = g + (std::complex(0.0, 1.0) * imag(conj(*saved) * step.cotangent(0)));
    else if (!step.has(1)) return;
    step.give(0, per_matrix(g) * adjoint(inv(*matrix)));
  };
}

Rule cholesky_rule(const Array& lower) {
  return [saved = Saved(lower)](Backward& step) {
    const Array l = *saved;
    const Array inner = matmul(adjoint(l), tril(step.cotangent()));
    const Array half = where(offsets_in(l) == 0, 0.5 * inner, tril(inner));
    step.give(0, folded(over_adjoint(solve_triangular(adjoint(l), half), adjoint(l), false)));
  };
}

Rule lu_rule(const LU& factors, bool is_upper) {
  return [factors, is_upper](Backward& step) {
    const Array l = factors.L();
    const Array u = factors.U();
    const Array g = step.cotangent();
    const Array inner = is_upper ? triu(matmul(g, adjoint(u))) : tril(matmul(adjoint(l), g), {-1});
    const Array permuted = over_adjoint(solve_triangular(adjoint(l), inner), u, false);
    const Array places = argsort(on_device(factors.permutation(), g.device()));
    step.give(0, take_along_axis(permuted, places(ellipsis, newaxis), {-2}));
  };
}

// A wide matrix is a square one, which has these factors, and more columns, which Q rotates.
Rule qr_rule(const Arrays& q_and_r) {
  return [saved_q = Saved(q_and_r[0]), saved_r = Saved(q_and_r[1])](Backward& step) {
    const Shape& shape = step.layout(0).shape;
    const std::int64_t k = std::min(shape[shape.size() - 2], shape.back());
    const Array q = first_columns(*saved_q, k);
    const Array r = (*saved_r)(ellipsis, slice(0, k), slice());
    const Array g_r = triu(step.cotangent(1)(ellipsis, slice(0, k), slice()));
    const Array g_rest = g_r(ellipsis, slice(k, none));
    const Array g_q = determined_columns("qr", step.cotangent(0), k) +
                      product_of(q, r(ellipsis, slice(k, none)), adjoint(g_rest));
    const Array square = first_columns(r, k);
    const Array inner = matmul(square, adjoint(first_columns(g_r, k))) - matmul(adjoint(g_q), q);
    step.give(0, concat({over_adjoint(g_q + matmul(q, mirrored(inner)), square, false),
                         matmul(q, g_rest)},
                        {-1}));
  };
}

Rule eigh_rule(const Arrays& values_and_vectors) {
  return [values = Saved(values_and_vectors[0]),
          vectors = Saved(values_and_vectors[1])](Backward& step) {
    const Array v = *vectors;
    Array left = v * as_row(step.cotangent(0));
    if (step.has(1))
      left =
          left + matmul(v, chained(inverse_gaps(*values), matmul(adjoint(v), step.cotangent(1))));
    step.give(0, folded(matmul(left, adjoint(v))));
  };
}

Rule eig_rule(const Arrays& values_and_vectors) {
  return [values = Saved(values_and_vectors[0]),
          vectors = Saved(values_and_vectors[1])](Backward& step) {
    const Array v = *vectors;
    Array inner = on_diagonal(step.cotangent(0));
    if (step.has(1)) {
      // The vectors keep their length of 1.
      const Array turns = matmul(adjoint(v), step.cotangent(1));
      const Array kept = turns - (matmul(adjoint(v), v) * as_row(real(diagonal(turns))));
      inner = inner + chained(inverse_gaps(*values), kept);
    }
    step.give(0, solve(adjoint(v), matmul(inner, adjoint(v))));
  };
}

Rule svd_rule(const Arrays& u_s_vh) {
  return [left = Saved(u_s_vh[0]), values = Saved(u_s_vh[1]),
          right = Saved(u_s_vh[2])](Backward& step) {
    const Array s = *values;
    const std::int64_t k = s.shape(-1);
    const Array u = first_columns(*left, k);
    const Array v = first_columns(adjoint(*right), k);
    if (!step.has(0) && !step.has(2))
      return step.give(0, matmul(u * as_row(step.cotangent(1)), adjoint(v)));
    const Array g_u = determined_columns("svd", step.cotangent(0), k);
    const Array g_v = determined_columns("svd", adjoint(step.cotangent(2)), k);
    const Array turns_u = matmul(adjoint(u), g_u);
    const Array turns_v = matmul(adjoint(v), g_v);
    const Array skew_u = turns_u - adjoint(turns_u);
    const Array mixed =
        (skew_u * as_row(s)) + (s(ellipsis, newaxis) * (turns_v - adjoint(turns_v)));
    const Array inner = chained(inverse_gaps(square(s)), mixed) +
                        on_diagonal(step.cotangent(1) + chained(0.5 / s, diagonal(skew_u)));
    const auto outside = [&](const Array& basis, const Array& g, const Array& turns) {
      return chained(as_row(1 / s), g - matmul(basis, turns));
    };
    step.give(0, product_of(u, inner, adjoint(v)));
    if (u.shape(-2) > k) step.give(0, matmul(outside(u, g_u, turns_u), adjoint(v)));
    if (v.shape(-2) > k) step.give(0, matmul(u, adjoint(outside(v, g_v, turns_v))));
  };
}

}  // namespace ndfuse::linalg
