// The primitives on sparse matrices. Each is a job, on a matrix that has entries.
#pragma once

#include "primitives/memory.hpp"

namespace ndfuse {

/// A matrix in compressed sparse rows (CSR), as contiguous arrays. The entries of row `i` are those
/// from `starts[i]` up to `starts[i + 1]` of `indices`, which are their columns, and of `values`.
struct StoredCsr {
  std::int64_t cols;
  Array starts, indices, values;

  /// Computes the arrays. This object must outlive the result.
  ir::Csr view() const {
    return {starts.size() - 1,  cols,
            indices.size(),     values.dtype(),
            starts.dtype(),     region_of(starts),
            region_of(indices), region_of(values)};
  }
  /// The operands of a job on this matrix and the vector or matrix `x`.
  ir::SparseJob with(JobOperands& bind, Region out, const Array& x) const {
    bind.as_is(values);
    return {view(), out, bind.as_dense(x), x.size() / x.shape(0)};
  }
};

/// `a @ x`, for a dense vector or matrix of the dtype of `a`.
struct SparseProduct {
  Array result(const StoredCsr& a, const Array& x) const {
    Shape shape = x.shape();
    shape[0] = a.starts.size() - 1;
    return empty_on(x, shape, x.dtype());
  }
  ir::SparseProductJob job(JobOperands& bind, Region out, const StoredCsr& a,
                           const Array& x) const {
    return {a.with(bind, out, x)};
  }
};

/// Solves `a @ result = x` by substitution, reading only the triangle `uplo` of `a`.
struct SparseSubstitution {
  blas::Uplo uplo;
  blas::Diag diag;
  /// Those of the pattern of `a`.
  ir::TriangleAnalyses& analyses;

  Array result(const StoredCsr& /*a*/, const Array& x) const {
    return empty_on(x, x.shape(), x.dtype());
  }
  ir::SparseSubstitutionJob job(JobOperands& bind, Region out, const StoredCsr& a,
                                const Array& x) const {
    return {a.with(bind, out, x), uplo, diag, analyses};
  }
};

/// Has `factors` factor the matrix with the pattern of `a` and these `values`. If that fails, it
/// gives the column at fault.
struct SparseFactor {
  ir::SparseFactors& factors;
  ir::SparseFactors::Pivots pivots;

  std::optional<std::int64_t> run(const StoredCsr& a, const Array& values) const {
    std::optional<std::int64_t> fault;
    JobOperands bind(values.device());
    bind.launch(ir::SparseFactorJob{{a.view(), {}, bind.as_dense(values)}, factors, pivots, fault});
    return fault;
  }
};

/// Solves with `factors` for each row of `b`, which it may destroy. Each row of the result is one
/// solution, of length `unknowns`.
struct SparseSolve {
  ir::SparseFactors& factors;
  bool adjoint;
  std::int64_t unknowns;

  Array result(const StoredCsr& /*a*/, const Array& b) const {
    return empty_on(b, {b.shape(0), unknowns}, b.dtype());
  }
  ir::SparseSolveJob job(JobOperands& bind, Region out, const StoredCsr& a, const Array& b) const {
    return {{a.view(), out, bind.as_dense(b), b.shape(0)}, factors, adjoint};
  }
};

// The rest take matrices on the host.

/// The number of entries in each row of `a @ b`.
struct SparseMatmulCount {
  Array result(const StoredCsr& a, const StoredCsr& /*b*/) const {
    return empty_on(a.starts, {a.starts.size() - 1}, int64);
  }
  ir::SparseMatmulJob job(JobOperands& /*bind*/, Region out, const StoredCsr& a,
                          const StoredCsr& b) const {
    return {{a.view(), out}, b.view()};
  }
};

/// Fills the indices and values of `c = a @ b`, whose starts are set.
struct SparseMatmul {
  void run(const StoredCsr& a, const StoredCsr& b, const StoredCsr& c) const {
    JobOperands(Device{}).launch(ir::SparseMatmulJob{{a.view()}, b.view(), c.view()});
  }
};

/// Overwrites the values of `a`, which the application must not have, with its incomplete LU
/// factors. It gives the row that has no pivot, if there is one.
struct IncompleteLu {
  std::optional<std::int64_t> run(const StoredCsr& a) const {
    std::optional<std::int64_t> fault;
    JobOperands(Device{}).launch(ir::IncompleteLuJob{{a.view(), region_of(a.values)}, fault});
    return fault;
  }
};

/// An order of the nodes of `graph` that reduces fill or bandwidth.
struct Reorder {
  ir::OrderingJob::Method method;

  Array result(const StoredCsr& graph) const { return empty_on(graph.starts, {graph.cols}, int64); }
  ir::OrderingJob job(JobOperands& /*bind*/, Region out, const StoredCsr& graph) const {
    return {{graph.view(), out}, method};
  }
};

}  // namespace ndfuse
