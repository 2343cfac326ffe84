// Notes the matrix at the end of each use, and rebuilds the factors from it after a `fork`.
#include "functions/sparse/shared_factors.hpp"

#include "core/fork.hpp"

namespace ndfuse::sparse::detail {

SharedFactors::SharedFactors(std::unique_ptr<FactorState> state)
    : state_(std::move(state)),
      request_(state_->request()),
      dtype_(state_->dtype()),
      matrix_(state_->matrix()),
      is_usable_(state_->is_usable()) {}

SharedFactors::Use::Use(SharedFactors& shared, std::string_view op)
    : turn_(shared.lock_, op), shared_(shared) {
  if (!turn_.needs_repair()) return;
  auto fresh =
      std::make_unique<FactorState>(op, shared.request_, shared.matrix_.astype(shared.dtype_));
  if (shared.is_usable_) fresh->factor(op, shared.matrix_);
  // The old state may be half changed, so even destroying it is unsafe.
  std::ignore = std::exchange(shared.state_, std::move(fresh)).release();
  turn_.mark_repaired();
}

SharedFactors::Use::~Use() {
  const FactorState& state = *shared_.state_;
  if (shared_.is_usable_ == state.is_usable() && shared_.matrix_.data().is(state.matrix().data()))
    return;
  const SparseArray freed_after_the_barrier = shared_.matrix_;
  const ForkBarrier barrier;
  shared_.matrix_ = state.matrix();
  shared_.is_usable_ = state.is_usable();
}

}  // namespace ndfuse::sparse::detail
