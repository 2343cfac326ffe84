// `SparseFactors` by UMFPACK: an LU that works on dense blocks with BLAS, for factors with much
// fill.
#include <umfpack.h>

#include <cmath>

#include "common.hpp"

namespace ndfuse::devices::cpu::suitesparse_module {
namespace {

void check(int status) {
  // AMD fails only for want of memory.
  if (status < UMFPACK_OK) {
    fail_with("UMFPACK", status,
              status == UMFPACK_ERROR_out_of_memory || status == UMFPACK_ERROR_ordering_failed);
  }
}

/// Analyses the pattern once, and chooses new pivots at each factorisation. UMFPACK is given null
/// for its arrays of imaginary parts, which tells it that a complex number's parts are adjacent.
class Umfpack final : public SparseFactors {
 public:
  Umfpack(const Csr& transposed, Budget budget)
      : n_(transposed.rows),
        starts_(transposed.starts.as<std::int64_t>()),
        indices_(transposed.indices.as<std::int64_t>()),
        parts_(is_complex(transposed.dtype) ? 2 : 1),
        budget_(budget) {}
  ~Umfpack() override {
    const Charged charged(&budget_);
    free_numeric();
    (parts_ == 2 ? umfpack_zl_free_symbolic : umfpack_dl_free_symbolic)(&symbolic_);
  }

  Kind kind() const override { return Kind::umfpack; }

  std::optional<std::int64_t> factor(const Region& given, Pivots pivots) override {
    const Charged charged(&budget_);
    const auto* const values = given.as<double>();
    umfpack_dl_defaults(control_);
    control_[UMFPACK_ORDERING] = UMFPACK_ORDERING_AMD;
    // ndfuse does the iterative refinement itself.
    control_[UMFPACK_IRSTEP] = 0;
    if (pivots == Pivots::strict)
      control_[UMFPACK_PIVOT_TOLERANCE] = control_[UMFPACK_SYM_PIVOT_TOLERANCE] = 1;
    if (symbolic_ == nullptr) {
      check(parts_ == 2 ? umfpack_zl_symbolic(n_, n_, starts_, indices_, values, nullptr,
                                              &symbolic_, control_, nullptr)
                        : umfpack_dl_symbolic(n_, n_, starts_, indices_, values, &symbolic_,
                                              control_, nullptr));
    }
    free_numeric();
    const int status = parts_ == 2 ? umfpack_zl_numeric(starts_, indices_, values, nullptr,
                                                        symbolic_, &numeric_, control_, nullptr)
                                   : umfpack_dl_numeric(starts_, indices_, values, symbolic_,
                                                        &numeric_, control_, nullptr);
    check(status);
    return status == UMFPACK_WARNING_singular_matrix ? std::optional(singular_column())
                                                     : std::nullopt;
  }

  void solve(const Region& b, const Region& x, std::int64_t columns, bool adjoint) override {
    const Charged charged(&budget_);
    const int system = adjoint ? UMFPACK_At : UMFPACK_A;
    for (std::int64_t at = 0; at < columns * n_ * parts_; at += n_ * parts_) {
      double* const to = x.as<double>() + at;
      const double* const from = b.as<double>() + at;
      check(parts_ == 2 ? umfpack_zl_solve(system, nullptr, nullptr, nullptr, nullptr, to, nullptr,
                                           from, nullptr, numeric_, control_, nullptr)
                        : umfpack_dl_solve(system, nullptr, nullptr, nullptr, to, from, numeric_,
                                           control_, nullptr));
    }
  }

  /// Works from U's diagonal, as UMFPACK's own determinant never returns if a product overflows.
  std::optional<Determinant> determinant() override {
    const Charged charged(&budget_);
    const Diagonal found = diagonal();
    Determinant result = {sign_of(found.rows.get(), n_) * sign_of(found.columns.get(), n_)};
    for (std::int64_t i = 0; i < n_; ++i) {
      const Complex pivot = pivot_at(found, i);
      result.sign *= pivot / std::abs(pivot);
      result.log_modulus += std::log(std::abs(pivot)) +
                            ((found.multiplies != 0 ? -1 : 1) * std::log(found.scales[i]));
    }
    return result;
  }

 private:
  /// U's diagonal, with the permutations and the row scales that lead to it.
  struct Diagonal {
    std::unique_ptr<std::int64_t[], Release> rows, columns;
    std::unique_ptr<double[], Release> pivots, scales;
    /// Whether the rows were multiplied by `scales`. If not, they were divided by them.
    std::int64_t multiplies = 0;
  };

  void free_numeric() {
    (parts_ == 2 ? umfpack_zl_free_numeric : umfpack_dl_free_numeric)(&numeric_);
  }

  Diagonal diagonal() const {
    Diagonal d = {zeroed<std::int64_t>(n_), zeroed<std::int64_t>(n_), zeroed<double>(n_ * parts_),
                  zeroed<double>(n_)};
    constexpr std::nullptr_t no = nullptr;
    check(parts_ == 2
              ? umfpack_zl_get_numeric(no, no, no, no, no, no, no, no, d.rows.get(),
                                       d.columns.get(), d.pivots.get(), no, &d.multiplies,
                                       d.scales.get(), numeric_)
              : umfpack_dl_get_numeric(no, no, no, no, no, no, d.rows.get(), d.columns.get(),
                                       d.pivots.get(), &d.multiplies, d.scales.get(), numeric_));
    return d;
  }

  Complex pivot_at(const Diagonal& found, std::int64_t i) const {
    return {found.pivots[i * parts_], parts_ == 2 ? found.pivots[(2 * i) + 1] : 0};
  }

  std::int64_t singular_column() const {
    const Diagonal found = diagonal();
    std::int64_t k = 0;
    while (k + 1 < n_ && std::abs(pivot_at(found, k)) > 0) ++k;
    return found.columns[k];
  }

  std::int64_t n_;
  const std::int64_t* starts_;
  const std::int64_t* indices_;
  /// The doubles in one value: 2 if it is complex, or else 1.
  std::int64_t parts_;
  Budget budget_;
  double control_[UMFPACK_CONTROL] = {};
  void* symbolic_ = nullptr;
  void* numeric_ = nullptr;
};

}  // namespace

std::unique_ptr<SparseFactors> make_umfpack(const Csr& transposed, Budget budget) {
  return std::make_unique<Umfpack>(transposed, budget);
}

}  // namespace ndfuse::devices::cpu::suitesparse_module
