// `SparseFactors` by KLU: an LU for very sparse factors, such as a circuit's. It can factor new
// values with the pivots that it chose before.
#include <klu.h>

#include <cmath>
#include <cstring>

#include "common.hpp"

namespace ndfuse::devices::cpu::suitesparse_module {
namespace {

class Klu final : public SparseFactors {
 public:
  Klu(bool is_plain, const Csr& transposed, Budget budget)
      : n_(transposed.rows),
        starts_(transposed.starts.as<std::int64_t>()),
        indices_(transposed.indices.as<std::int64_t>()),
        is_complex_(is_complex(transposed.dtype)),
        budget_(budget) {
    const Charged charged(&budget_);
    klu_l_defaults(&common_);
    usual_tolerance_ = common_.tol;
    if (is_plain) common_.btf = common_.scale = 0;
    symbolic_ = klu_l_analyze(n_, starts_, indices_, &common_);
    check();
  }
  ~Klu() override {
    const Charged charged(&budget_);
    free_numeric();
    klu_l_free_symbolic(&symbolic_, &common_);
  }

  /// With few flops for each entry of the factors, dense blocks and BLAS have nothing to gain.
  bool is_like_a_circuit() const {
    return symbolic_->est_flops <= 40 * (symbolic_->lnz + symbolic_->unz);
  }

  Kind kind() const override { return Kind::klu; }

  std::optional<std::int64_t> factor(const Region& values, Pivots pivots) override {
    const Charged charged(&budget_);
    if (pivots == Pivots::kept && numeric_ != nullptr) {
      (is_complex_ ? klu_zl_refactor : klu_l_refactor)(starts_, indices_, values.as<double>(),
                                                       symbolic_, numeric_, &common_);
    } else {
      free_numeric();
      common_.tol = pivots == Pivots::strict ? 1 : usual_tolerance_;
      numeric_ = (is_complex_ ? klu_zl_factor : klu_l_factor)(
          starts_, indices_, values.as<double>(), symbolic_, &common_);
    }
    check();
    if (common_.status == KLU_SINGULAR) return common_.singular_col;
    // When KLU factors with kept pivots, it misses a zero pivot in a diagonal block of one row.
    for (std::int64_t i = 0; i < n_; ++i) {
      if (pivot_at(i) == 0.0) return symbolic_->Q[i];
    }
    return {};
  }

  void solve(const Region& b, const Region& x, std::int64_t columns, bool adjoint) override {
    std::memcpy(x.data, b.data, n_ * columns * (is_complex_ ? sizeof(Complex) : sizeof(double)));
    if (adjoint && is_complex_) {
      klu_zl_tsolve(symbolic_, numeric_, n_, columns, x.as<double>(), 1, &common_);
    } else {
      (adjoint       ? klu_l_tsolve
       : is_complex_ ? klu_zl_solve
                     : klu_l_solve)(symbolic_, numeric_, n_, columns, x.as<double>(), &common_);
    }
    check();
  }

  std::optional<Determinant> determinant() override {
    const Charged charged(&budget_);
    Determinant result = {sign_of(numeric_->Pnum, n_) * sign_of(symbolic_->Q, n_)};
    for (std::int64_t i = 0; i < n_; ++i) {
      const Complex pivot = pivot_at(i);
      result.sign *= pivot / std::abs(pivot);
      result.log_modulus += std::log(std::abs(pivot));
      if (numeric_->Rs != nullptr) result.log_modulus += std::log(numeric_->Rs[i]);
    }
    return result;
  }

  void extract(PlainLu& factors) override {
    Csr& l = factors.lower;
    Csr& u = factors.upper;
    l.count = numeric_->lnz;
    u.count = numeric_->unz;
    if (l.values.data == nullptr) return;
    using Index = std::int64_t;
    klu_l_extract(numeric_, symbolic_, l.starts.as<Index>(), l.indices.as<Index>(),
                  l.values.as<double>(), u.starts.as<Index>(), u.indices.as<Index>(),
                  u.values.as<double>(), nullptr, nullptr, nullptr, factors.row_order.as<Index>(),
                  factors.col_order.as<Index>(), nullptr, nullptr, &common_);
  }

 private:
  Complex pivot_at(std::int64_t i) const {
    return is_complex_ ? static_cast<const Complex*>(numeric_->Udiag)[i]
                       : static_cast<const double*>(numeric_->Udiag)[i];
  }

  void check() const {
    if (common_.status < KLU_OK)
      fail_with("KLU", common_.status, common_.status == KLU_OUT_OF_MEMORY);
  }

  void free_numeric() {
    (is_complex_ ? klu_zl_free_numeric : klu_l_free_numeric)(&numeric_, &common_);
  }

  std::int64_t n_;
  std::int64_t* starts_;
  std::int64_t* indices_;
  bool is_complex_;
  Budget budget_;
  klu_l_common common_ = {};
  double usual_tolerance_ = 0;
  klu_l_symbolic* symbolic_ = nullptr;
  klu_l_numeric* numeric_ = nullptr;
};

}  // namespace

std::unique_ptr<SparseFactors> make_klu(Kind kind, const Csr& transposed, Budget budget) {
  auto klu = std::make_unique<Klu>(kind == Kind::plain_klu, transposed, budget);
  if (kind == Kind::any_lu && !klu->is_like_a_circuit()) return nullptr;
  return klu;
}

}  // namespace ndfuse::devices::cpu::suitesparse_module
