#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/job.hpp"
#include "ndfuse/blas_options.hpp"

namespace ndfuse::ir {

/// Compressed rows, each sorted and with no index twice. `starts` and `indices` have one dtype.
struct Csr {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t count = 0;
  DType dtype = float64;
  DType index_dtype = int32;
  Job::Operand starts = {};
  Job::Operand indices = {};
  Job::Operand values = {};
};

/// `A[row_order[i], col_order[j]] = (L @ U)[i, j]`, on the host. L stores its ones.
struct PlainLu {
  Csr lower;
  Csr upper;
  Job::Operand row_order;
  Job::Operand col_order;
};

/// One library's factors of one pattern, with float64 or complex128 values. One thread at a time
/// may use it, and the pattern's memory must outlive it.
class SparseFactors {
 public:
  enum class Kind : std::uint8_t {
    cholmod,
    klu,
    umfpack,
    spqr,
    cusolver_sp,
    cusolver_rf,
    /// Only to ask for: it becomes `klu` or `umfpack`.
    any_lu,
    /// KLU with no scaling and no block form, whose factors `extract` gives.
    plain_klu,
  };
  /// Of LU. `strict` takes the greatest pivot, whatever the fill.
  enum class Pivots : std::uint8_t { kept, fresh, strict };

  struct Determinant {
    std::complex<double> sign = 1;
    double log_modulus = 0;
  };

  SparseFactors() = default;
  SparseFactors(const SparseFactors&) = delete;
  SparseFactors& operator=(const SparseFactors&) = delete;
  virtual ~SparseFactors() = default;

  virtual Kind kind() const = 0;
  /// Gives the column at fault if there is one, and then only SPQR's factors can still be used.
  virtual std::optional<std::int64_t> factor(const Job::Operand& values, Pivots pivots) = 0;
  /// With the matrix, or on the CPU also with its adjoint. `b` and `x` are column-major and apart,
  /// and `b` may be destroyed.
  virtual void solve(const Job::Operand& b, const Job::Operand& x, std::int64_t columns,
                     bool adjoint) = 0;

  // Only some kinds have these.
  virtual std::optional<Determinant> determinant() { return {}; }
  virtual std::int64_t rank() const { return 0; }
  /// Sets the counts, and fills the arrays if they are there: by columns, with int64 indices.
  virtual void extract(PlainLu& /*factors*/) {}
};

/// Work on stored sparse matrices that have entries. Dense operands are in C order and apart.
struct SparseJob {
  enum class Kind : std::uint8_t {
    /// `out = a @ x`, with `columns` in each. The CPU also takes int64.
    product,
    /// `out = inv(a) @ x`, for the triangle `uplo`, whose diagonal has no zero.
    triangular_solve,
    /// `factors->factor(x, pivots)`, which sets `fault`.
    factor,
    /// `factors->solve(x, out, columns, adjoint)`
    solve,

    // The rest are for the CPU alone.
    /// The int64 `out` gets the number of entries in each row of `a @ b`.
    count_product,
    /// Fills the indices and values of `c = a @ b`. All three have one dtype of index.
    fill_product,
    /// `out`, a copy of `a`'s values, becomes LU with no fill. A row with no pivot sets `fault`.
    incomplete_lu,
    /// `out` gets an order for `a`, which is symmetric with no diagonal. Both have int64 indices.
    order_rcm,
    order_amd,
    order_metis,
  };

  Kind kind;
  Csr a = {};
  Csr b = {};
  Csr c = {};
  Job::Operand x = {};
  Job::Operand out = {};
  std::int64_t columns = 1;
  blas::Uplo uplo = blas::Uplo::Lower;
  blas::Diag diag = blas::Diag::NonUnit;
  SparseFactors* factors = nullptr;
  SparseFactors::Pivots pivots = SparseFactors::Pivots::fresh;
  bool adjoint = false;
  std::optional<std::int64_t>* fault = nullptr;
  Device device = {};
  /// As for a `Program`.
  bool touches_exposed = false;

  /// Runs either kind that has `factors`.
  void run_on_factors() const {
    if (kind == Kind::factor) *fault = factors->factor(x, pivots);
    else factors->solve(x, out, columns, adjoint);
  }

  std::string_view name() const noexcept {
    constexpr std::array names = {"sparse_product", "sparse_triangular_solve",
                                  "sparse_factor",  "sparse_solve",
                                  "count_product",  "fill_product",
                                  "incomplete_lu",  "order_rcm",
                                  "order_amd",      "order_metis"};
    return names[static_cast<std::size_t>(kind)];
  }
};

}  // namespace ndfuse::ir
