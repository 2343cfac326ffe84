// What the solvers of the SuiteSparse module share. devices/cpu/sparse/module.hpp is the module's
// interface. SuiteSparse takes compressed columns, so each solver is given the `Csr` of the
// transpose, which has the same arrays.
#pragma once

#include <cholmod.h>

#include <memory>

#include "devices/cpu/sparse/module.hpp"

namespace ndfuse::devices::cpu::suitesparse_module {

using Kind = SparseFactors::Kind;
using Complex = std::complex<double>;

/// While it is alive, what SuiteSparse allocates and frees on this thread counts against `budget`.
/// With a null `budget`, nothing is counted. Memory must be freed under the budget that it came
/// from.
class Charged {
 public:
  explicit Charged(const Budget* budget) noexcept;
  Charged(const Charged&) = delete;
  Charged& operator=(const Charged&) = delete;
  ~Charged();

 private:
  const Budget* previous_;
};

struct Release {
  void operator()(void* memory) const noexcept { SuiteSparse_config_free(memory); }
};

/// Zeros, from SuiteSparse's allocator.
template <class T>
std::unique_ptr<T[], Release> zeroed(std::int64_t count) {
  auto* const memory = static_cast<T*>(SuiteSparse_calloc(count, sizeof(T)));
  if (memory == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T[], Release>(memory);
}

[[noreturn]] void fail_with(const char* library, std::int64_t status, bool is_out_of_memory);

/// CHOLMOD's settings and workspace, which SPQR uses too.
class Workspace {
 public:
  explicit Workspace(const Budget* budget);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  cholmod_common* get() noexcept { return &common_; }
  /// Throws if the last call failed.
  void check() const;

 private:
  const Budget* budget_;
  cholmod_common common_ = {};
};

/// These two describe ndfuse's arrays to CHOLMOD, and copy nothing. With `stype` -1 the matrix is
/// Hermitian, and only its lower triangle is read. With 0, all of it is.
cholmod_sparse sparse_view(const Csr& transposed, const Region& values, int stype);
cholmod_dense dense_view(const Region& values, DType dtype, std::int64_t rows, std::int64_t cols);
/// Copies a result to `to` and frees it.
void take_result(cholmod_dense* result, const Region& to, DType dtype, Workspace& workspace);

/// 1 for an even permutation, and -1 for an odd one.
double sign_of(const std::int64_t* permutation, std::int64_t n);

/// A nested dissection of a symmetric matrix. METIS cannot recover from being refused memory, so
/// the most that it may need is charged beforehand.
void order_by_metis(cholmod_sparse matrix, std::int64_t* order, const Budget& budget);

std::unique_ptr<SparseFactors> make_cholesky(const Csr& transposed, Budget budget);
/// For `any_lu`, it gives null unless the factors are very sparse, as a circuit's are. The caller
/// then uses UMFPACK.
std::unique_ptr<SparseFactors> make_klu(Kind kind, const Csr& transposed, Budget budget);
std::unique_ptr<SparseFactors> make_umfpack(const Csr& transposed, Budget budget);
std::unique_ptr<SparseFactors> make_qr(const Csr& transposed, Budget budget);

}  // namespace ndfuse::devices::cpu::suitesparse_module
