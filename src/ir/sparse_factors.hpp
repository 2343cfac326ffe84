// Sparse matrices as the back ends see them, and the interface of a sparse direct solver.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>

#include "ir/region.hpp"

namespace ndfuse::ir {

/// Compressed rows, each sorted and with no index twice. `starts` and `indices` have one dtype.
struct Csr {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t count = 0;
  DType dtype = float64;
  DType index_dtype = int32;
  Region starts = {};
  Region indices = {};
  Region values = {};

  std::int64_t bytes() const noexcept { return starts.bytes + indices.bytes + values.bytes; }
};

/// `A[row_order[i], col_order[j]] = (L @ U)[i, j]`, on the host. L stores its ones.
struct PlainLu {
  Csr lower;
  Csr upper;
  Region row_order;
  Region col_order;
  /// `A` itself.
  Csr matrix = {};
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
  virtual std::optional<std::int64_t> factor(const Region& values, Pivots pivots) = 0;
  /// With the matrix, or on the CPU also with its adjoint. `b` and `x` are column-major and apart,
  /// and `b` may be destroyed.
  virtual void solve(const Region& b, const Region& x, std::int64_t columns, bool adjoint) = 0;

  // Only some kinds have these.
  virtual std::optional<Determinant> determinant() { return {}; }
  virtual std::int64_t rank() const { return 0; }
  /// Sets the counts, and fills the arrays if they are there: by columns, with int64 indices.
  virtual void extract(PlainLu& /*factors*/) {}
};

}  // namespace ndfuse::ir
