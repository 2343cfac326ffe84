#pragma once

#include "core/turn_lock.hpp"
#include "functions/sparse/factor_state.hpp"

namespace ndfuse::sparse::detail {

/// What the copies of a `Factorization` share: the factors, which one thread uses at a time.
class SharedFactors {
 public:
  explicit SharedFactors(std::unique_ptr<FactorState> state);

  /// This thread's use of the factors. If a `fork` left them with a thread that is gone, they are
  /// first made again from the last matrix whose factoring had ended.
  class Use {
   public:
    Use(SharedFactors& shared, std::string_view op);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

    FactorState& operator*() const noexcept { return *shared_.state_; }
    FactorState* operator->() const noexcept { return shared_.state_.get(); }

   private:
    TurnLock::Turn turn_;
    SharedFactors& shared_;
  };

 private:
  TurnLock lock_;
  std::unique_ptr<FactorState> state_;
  // What `state_` was when the last use ended. A fork never finds these half changed.
  const FactorState::Request request_;
  const DType dtype_;
  SparseArray matrix_;
  bool is_usable_;
};

struct FactorAccess {
  static Factorization make(std::unique_ptr<FactorState> state) {
    return Factorization(std::make_shared<SharedFactors>(std::move(state)));
  }
};

}  // namespace ndfuse::sparse::detail
