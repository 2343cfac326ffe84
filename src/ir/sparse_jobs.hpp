// The jobs on sparse matrices. Each matrix is stored and has entries. Dense operands are in C
// order, unless a comment says otherwise, and overlap nothing.
#pragma once

#include "ir/sparse_factors.hpp"
#include "ir/summary.hpp"
#include "ndfuse/blas_options.hpp"

namespace ndfuse::ir {

/// The operands that most sparse jobs have: a matrix, and dense arrays of so many `columns`.
struct SparseJob {
  Csr a;
  Region out = {};
  Region x = {};
  std::int64_t columns = 1;

  Summary summary_as(const char* name, std::int64_t more_read = 0,
                     std::int64_t more_written = 0) const {
    return {
        name, a.dtype, {a.rows, a.cols}, a.bytes() + x.bytes + more_read, out.bytes + more_written};
  }
};

/// `out = a @ x`. A back end with its own kernels also takes int64.
struct SparseProductJob : SparseJob {
  Summary summary() const { return summary_as("sparse_product"); }
};

/// What a back end has learnt of the two triangles of one pattern, and keeps for later solves. A
/// solve takes its analysis out while it uses it, so that no two threads share one.
class TriangleAnalyses : Noncopyable {
 public:
  struct Analysis : Noncopyable {
    virtual ~Analysis() = default;
  };

  ~TriangleAnalyses() {
    for (const blas::Uplo uplo : {blas::Uplo::Lower, blas::Uplo::Upper}) exchange(uplo, nullptr);
  }
  std::unique_ptr<Analysis> exchange(blas::Uplo uplo, std::unique_ptr<Analysis> analysis) {
    return std::unique_ptr<Analysis>(
        kept_[uplo == blas::Uplo::Lower ? 0 : 1].exchange(analysis.release()));
  }

 private:
  std::array<std::atomic<Analysis*>, 2> kept_ = {};
};

/// `out = inv(a) @ x`, for the triangle `uplo` of `a`, whose diagonal has no zero.
struct SparseSubstitutionJob : SparseJob {
  blas::Uplo uplo;
  blas::Diag diag;
  TriangleAnalyses& analyses;

  Summary summary() const { return summary_as("sparse_triangular_solve"); }
};

/// Has `factors` factor the values `x`, and sets `fault` to the column at which that failed.
struct SparseFactorJob : SparseJob {
  SparseFactors& factors;
  SparseFactors::Pivots pivots;
  std::optional<std::int64_t>& fault;

  Summary summary() const { return summary_as("sparse_factor"); }
};

/// Has `factors` solve for the right sides `x`. Both `x` and `out` are column-major.
struct SparseSolveJob : SparseJob {
  SparseFactors& factors;
  bool adjoint;

  Summary summary() const { return summary_as("sparse_solve"); }
};

// Only the CPU runs the jobs below.

/// One of the two sweeps of `c = a @ b`. With an `out`, it writes there the number of entries in
/// each row of `c`, as int64. With none, it fills the indices and values of `c`. `a`, `b` and `c`
/// have the same `index_dtype`.
struct SparseMatmulJob : SparseJob {
  Csr b;
  Csr c = {};

  bool only_counts() const noexcept { return out.data != nullptr; }
  Summary summary() const {
    return summary_as(only_counts() ? "count_product" : "fill_product", b.bytes(), c.bytes());
  }
};

/// Turns `out`, which holds the values of `a`, into LU factors with no fill. A row with no pivot
/// sets `fault`.
struct IncompleteLuJob : SparseJob {
  std::optional<std::int64_t>& fault;

  Summary summary() const { return summary_as("incomplete_lu"); }
};

/// Writes to `out` an int64 order of the rows of `a`, which is symmetric, has no diagonal and has
/// int64 indices.
struct OrderingJob : SparseJob {
  enum class Method : std::uint8_t { rcm, amd, metis } method;

  Summary summary() const {
    return summary_as(
        std::array{"order_rcm", "order_amd", "order_metis"}[static_cast<int>(method)]);
  }
};

}  // namespace ndfuse::ir
