// `SparseFactors` by CHOLMOD's Cholesky factorisation, for Hermitian positive definite matrices.
#include <algorithm>
#include <cmath>
#include <limits>

#include "common.hpp"

namespace ndfuse::devices::cpu::suitesparse_module {
namespace {

const std::int64_t* integers(void* array) { return static_cast<const std::int64_t*>(array); }

class Cholesky final : public SparseFactors {
 public:
  Cholesky(const Csr& transposed, Budget budget)
      : matrix_(transposed), budget_(budget), workspace_(&budget_) {
    // Ask for L times its adjoint. CHOLMOD's other form, LDL, would go on past a negative pivot.
    common()->final_ll = 1;
    common()->quick_return_if_not_posdef = 1;
    common()->nmethods = 1;
  }
  ~Cholesky() override {
    const Charged charged(&budget_);
    cholmod_l_free_factor(&factor_, common());
  }

  Kind kind() const override { return Kind::cholmod; }

  std::optional<std::int64_t> factor(const Region& values, Pivots /*pivots*/) override {
    const Charged charged(&budget_);
    cholmod_sparse a = sparse_view(matrix_, values, -1);
    if (factor_ == nullptr) analyse(a);
    cholmod_l_factorize(&a, factor_, common());
    if (const int status = common()->status; status < CHOLMOD_OK) {
      cholmod_l_free_factor(&factor_, common());
      fail_with("CHOLMOD", status, status == CHOLMOD_OUT_OF_MEMORY);
    }
    if (factor_->minor < factor_->n) return integers(factor_->Perm)[factor_->minor];
    return first_lost_pivot(a);
  }

  void solve(const Region& b, const Region& x, std::int64_t columns, bool /*adjoint*/) override {
    const Charged charged(&budget_);
    cholmod_dense right = dense_view(b, matrix_.dtype, matrix_.rows, columns);
    take_result(cholmod_l_solve(CHOLMOD_A, factor_, &right, common()), x, matrix_.dtype,
                workspace_);
  }

  std::optional<Determinant> determinant() override {
    Determinant result;
    for_each_pivot([&](double pivot) { result.log_modulus += 2 * std::log(pivot); });
    return result;
  }

 private:
  cholmod_common* common() { return workspace_.get(); }

  double real_at(const void* values, std::int64_t at) const {
    return static_cast<const double*>(values)[at * (is_complex(matrix_.dtype) ? 2 : 1)];
  }

  /// Calls `visit` with each element of the factor's diagonal, in order.
  template <class Visit>
  void for_each_pivot(Visit visit) const {
    const auto visit_at = [&](std::int64_t at) { visit(real_at(factor_->x, at)); };
    if (factor_->is_super == 0) {
      std::for_each_n(integers(factor_->p), factor_->n, visit_at);
      return;
    }
    // A supernode is a dense block of columns, with its diagonal at the top.
    for (std::size_t node = 0; node < factor_->nsuper; ++node) {
      const auto length = [&](void* starts) {
        return integers(starts)[node + 1] - integers(starts)[node];
      };
      for (std::int64_t j = 0; j < length(factor_->super); ++j)
        visit_at(integers(factor_->px)[node] + (j * (length(factor_->pi) + 1)));
    }
  }

  /// The first column whose pivot is no more than rounding error, relative to its diagonal entry in
  /// `a`. The rounding of square roots can leave a singular matrix with such a pivot, above 0.
  std::optional<std::int64_t> first_lost_pivot(const cholmod_sparse& a) const {
    constexpr double rounding = 4 * std::numeric_limits<double>::epsilon();
    const std::int64_t* const rows = integers(a.i);
    const std::int64_t* next = integers(factor_->Perm);
    std::optional<std::int64_t> lost;
    for_each_pivot([&](double pivot) {
      const std::int64_t column = *next++;
      const std::int64_t* const start = integers(a.p) + column;
      const std::int64_t at = std::lower_bound(rows + start[0], rows + start[1], column) - rows;
      if (!lost && pivot * pivot <= rounding * real_at(a.x, at)) lost = column;
    });
    return lost;
  }

  /// Chooses the order of elimination by AMD. If factoring in that order would take many flops, it
  /// tries METIS too, and keeps the cheaper order.
  void analyse(cholmod_sparse& a) {
    // METIS takes as long for each entry of the matrix as about so many of the factor's flops do.
    constexpr double worth_metis = 100'000;
    common()->method[0].ordering = CHOLMOD_AMD;
    factor_ = cholmod_l_analyze(&a, common());
    workspace_.check();
    const double flops = common()->fl;
    if (flops < worth_metis * common()->anz) return;
    const auto order = zeroed<std::int64_t>(matrix_.rows);
    order_by_metis(a, order.get(), budget_);
    common()->method[0].ordering = CHOLMOD_GIVEN;
    cholmod_factor* other = cholmod_l_analyze_p(&a, order.get(), nullptr, 0, common());
    workspace_.check();
    if (common()->fl < flops) std::swap(factor_, other);
    cholmod_l_free_factor(&other, common());
  }

  Csr matrix_;
  Budget budget_;
  Workspace workspace_;
  cholmod_factor* factor_ = nullptr;
};

}  // namespace

std::unique_ptr<SparseFactors> make_cholesky(const Csr& transposed, Budget budget) {
  return std::make_unique<Cholesky>(transposed, budget);
}

}  // namespace ndfuse::devices::cpu::suitesparse_module
