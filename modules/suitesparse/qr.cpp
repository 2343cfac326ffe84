// `SparseFactors` by SPQR's QR factorisation, for least squares and for matrices that may lack full
// rank.
#include <SuiteSparseQR.hpp>

#include <algorithm>

#include "common.hpp"

namespace ndfuse::devices::cpu::suitesparse_module {
namespace {

template <class T>
class Qr final : public SparseFactors {
 public:
  Qr(const Csr& transposed, Budget budget)
      : matrix_(transposed), budget_(budget), workspace_(&budget_) {}
  ~Qr() override {
    const Charged charged(&budget_);
    SuiteSparseQR_free(&qr_, workspace_.get());
  }

  Kind kind() const override { return Kind::spqr; }
  std::int64_t rank() const override { return qr_->rank; }

  std::optional<std::int64_t> factor(const Region& values, Pivots /*pivots*/) override {
    const Charged charged(&budget_);
    cholmod_sparse a = sparse_view(matrix_, values, 0);
    // A *dead* column is one that SPQR found to depend on others. If the last factorisation had
    // any, SPQR would keep its map of them, so the analysis is made afresh.
    if (qr_ != nullptr && qr_->Rmap != nullptr) SuiteSparseQR_free(&qr_, workspace_.get());
    if (qr_ == nullptr) {
      qr_ = SuiteSparseQR_symbolic<T>(SPQR_ORDERING_COLAMD, 1, &a, workspace_.get());
      workspace_.check();
    }
    SuiteSparseQR_numeric<T>(SPQR_DEFAULT_TOL, &a, qr_, workspace_.get());
    workspace_.check();
    if (qr_->rank == matrix_.rows) return {};
    const char* const is_dead = qr_->QRnum->Rdead;
    const std::int64_t first = std::find(is_dead, is_dead + matrix_.rows - 1, 1) - is_dead;
    return qr_->Q1fill != nullptr ? qr_->Q1fill[first] : first;
  }

  void solve(const Region& b, const Region& x, std::int64_t columns, bool adjoint) override {
    const Charged charged(&budget_);
    cholmod_common* const common = workspace_.get();
    cholmod_dense right =
        dense_view(b, matrix_.dtype, adjoint ? matrix_.rows : matrix_.cols, columns);
    cholmod_dense* between = adjoint
                                 ? SuiteSparseQR_solve<T>(SPQR_RTX_EQUALS_ETB, qr_, &right, common)
                                 : SuiteSparseQR_qmult<T>(SPQR_QTX, qr_, &right, common);
    workspace_.check();
    cholmod_dense* const result =
        adjoint ? SuiteSparseQR_qmult<T>(SPQR_QX, qr_, between, common)
                : SuiteSparseQR_solve<T>(SPQR_RETX_EQUALS_B, qr_, between, common);
    cholmod_l_free_dense(&between, common);
    take_result(result, x, matrix_.dtype, workspace_);
  }

 private:
  Csr matrix_;
  Budget budget_;
  Workspace workspace_;
  SuiteSparseQR_factorization<T>* qr_ = nullptr;
};

}  // namespace

std::unique_ptr<SparseFactors> make_qr(const Csr& transposed, Budget budget) {
  if (is_complex(transposed.dtype)) return std::make_unique<Qr<Complex>>(transposed, budget);
  return std::make_unique<Qr<double>>(transposed, budget);
}

}  // namespace ndfuse::devices::cpu::suitesparse_module
