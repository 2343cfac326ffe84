// The adjoint of a direct solve is one more solve with the same factors.
#include "functions/sparse/gradients.hpp"

#include "functions/linalg/stacks.hpp"

namespace ndfuse::sparse {

using autodiff::Backward;
using detail::FactorState;
using detail::SharedFactors;

namespace {

/// The matrix whose entries the factors depend on. Cholesky, if it was asked for, reads only the
/// lower triangle, and the real part of the diagonal.
SparseArray matrix_read_by(const FactorState& state) {
  if (state.request().library != Library::cholmod || !is_traced(state.matrix().data()))
    return state.matrix();
  const SparseArray whole = state.whole();
  return whole.with_data(
      where(whole.row() == whole.col(), ndfuse::real(whole.data()), whole.data()));
}

}  // namespace

SparseArray outline_of(const SparseArray& a) {
  return a.with_data(broadcast_to(empty_on(a.data(), {}, bool_), {a.nnz()}));
}

Array outer_on_pattern(const SparseArray& a, const Array& left, const Array& right) {
  if (left.ndim() == 1)
    return gathered(left, a.row()) * linalg::conjugate(gathered(right, a.col()));
  // A few columns at a time, so that the memory stays in proportion to the matrix.
  constexpr std::int64_t width = 16;
  Array total = zeros({a.nnz()}, {result_type(left.dtype(), right.dtype()), a.device()});
  for (std::int64_t first = 0; first < left.shape(1); first += width) {
    const Slice some = slice(first, first + width);
    total +=
        vecdot(gathered(right(slice(), some), a.col()), gathered(left(slice(), some), a.row()));
  }
  return total;
}

std::shared_ptr<autodiff::LinearSystem> system_on(
    const SparseArray& a, std::function<Array(const Array& b, bool adjoint)> solve) {
  const SparseArray outline = outline_of(a);
  return std::make_shared<autodiff::LinearSystem>(
      std::move(solve), std::bind_front(outer_on_pattern, outline),
      [outline](const Array& data, const Array& x, bool adjoint) {
        return matmul(
            adjoint ? outline.T().with_data(linalg::conjugate(data)) : outline.with_data(data), x);
      });
}

TracedFactors::TracedFactors(const std::shared_ptr<SharedFactors>& shared, const FactorState& state)
    : matrix_(matrix_read_by(state)) {
  system_ = system_on(matrix_, [shared, request = state.request(), factored = state.matrix()](
                                   const Array& b, bool adjoint) {
    const blas::Transpose trans = adjoint ? blas::Transpose::ConjTrans : blas::Transpose::NoTrans;
    {
      const SharedFactors::Use current(*shared, "solve");
      if (current->is_usable() && current->matrix().data().is(factored.data()))
        return current->solve(b, trans);
    }
    FactorState again("solve", request, factored);
    again.factor("solve", factored);
    return again.solve(b, trans);
  });
}

Array TracedFactors::solve(const Array& b, blas::Transpose trans) const {
  if (trans == blas::Transpose::Trans && is_complex(matrix_.dtype()))
    return conj(solve(conj(b), blas::Transpose::ConjTrans));
  return autodiff::solve_system(system_, matrix_.data(), b, trans != blas::Transpose::NoTrans);
}

// It needs the inverse at the matrix's own entries, which it finds a few columns at a time.
autodiff::Rule TracedFactors::log_determinant_rule(const Array& sign) const {
  return [own = *this, saved = autodiff::Saved(sign)](Backward& step) {
    constexpr std::int64_t width = 64;
    const SparseArray& a = own.matrix_;
    Array g = step.cotangent(1);
    if (is_complex(a.dtype()))
      g = g + (std::complex(0.0, 1.0) * imag(conj(*saved) * step.cotangent(0)));
    for (std::int64_t first = 0; first < a.shape(0); first += width) {
      const Array columns = own.solve(eye(a.shape(0), width, {-first, a.dtype(), a.device()}),
                                      blas::Transpose::ConjTrans);
      const Array place = a.col() - first;
      const Array is_here = (place >= 0) & (place < width);
      step.give(0, where(is_here, g * columns(a.row(), where(is_here, place, 0)), 0));
    }
  };
}

}  // namespace ndfuse::sparse
