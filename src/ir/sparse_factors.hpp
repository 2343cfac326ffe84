// Sparse matrices as the back ends see them, and the interface of a sparse direct solver.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>

#include "ir/region.hpp"

namespace ndfuse::ir {

/// A matrix in compressed sparse row form. Each row is sorted, and has no index twice. `starts` and
/// `indices` both have the dtype `index_dtype`.
struct Csr {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// The number of stored entries.
  std::int64_t count = 0;
  DType dtype = float64;
  DType index_dtype = int32;
  Region starts = {};
  Region indices = {};
  Region values = {};

  std::int64_t bytes() const noexcept { return starts.bytes + indices.bytes + values.bytes; }
};

/// LU factors as plain matrices on the host: `A[row_order[i], col_order[j]] = (L @ U)[i, j]`. The
/// ones on L's diagonal are stored.
struct PlainLu {
  Csr lower;
  Csr upper;
  Region row_order;
  Region col_order;
  /// `A` itself.
  Csr matrix = {};
};

/// One library's factors of a matrix with float64 or complex128 values. It can be factored again
/// with new values in the same *pattern*, the positions of its entries. One thread at a time may
/// use it, and the pattern's memory must outlive it.
class SparseFactors : Noncopyable {
 public:
  enum class Kind : std::uint8_t {
    cholmod,
    klu,
    umfpack,
    spqr,
    cusolver_sp,
    cusolver_rf,
    /// Only a request to `make_factors`, which then chooses `klu` or `umfpack`.
    any_lu,
    /// KLU with no scaling and no block form, whose factors `extract` gives.
    plain_klu,
  };
  /// How LU chooses its pivots. `kept` uses the last factorisation's again, where the library can.
  /// `fresh` chooses anew. `strict` takes the greatest pivot, however much fill that causes.
  enum class Pivots : std::uint8_t { kept, fresh, strict };

  struct Determinant {
    std::complex<double> sign = 1;
    double log_modulus = 0;
  };

  virtual ~SparseFactors() = default;

  virtual Kind kind() const = 0;
  /// Factors the matrix that has these `values`. If it is singular, or for Cholesky not positive
  /// definite, this returns the column at fault. After that, only SPQR's factors can still be used.
  virtual std::optional<std::int64_t> factor(const Region& values, Pivots pivots) = 0;
  /// Solves `A @ x = b`. The CPU can also solve with the `adjoint` of A. `b` and `x` are
  /// column-major and do not overlap, and `b` may be destroyed.
  virtual void solve(const Region& b, const Region& x, std::int64_t columns, bool adjoint) = 0;

  // Only some kinds have these.
  virtual std::optional<Determinant> determinant() { return {}; }
  virtual std::int64_t rank() const { return 0; }
  /// Sets the counts of entries of L and U. If `factors` has arrays, it also fills them, in
  /// compressed columns with int64 indices. So call it once for the sizes, and again for the data.
  virtual void extract(PlainLu& /*factors*/) {}
};

}  // namespace ndfuse::ir
