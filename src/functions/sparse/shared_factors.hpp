// Makes a `Factorization` safe to use from several threads, and across `fork`. Each of its methods
// reaches the `FactorState` through a `Use`.
#pragma once

#include "core/turn_lock.hpp"
#include "functions/sparse/factor_state.hpp"

namespace ndfuse::sparse::detail {

/// What the copies of a `Factorization` share: the factors, which one thread uses at a time.
class SharedFactors {
 public:
  explicit SharedFactors(std::unique_ptr<FactorState> state);

  /// Locks the factors for this thread. If a `fork` left them with a thread that is gone, they are
  /// first made again from the last matrix whose factoring had ended.
  class Use : Noncopyable {
   public:
    Use(SharedFactors& shared, std::string_view op);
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
  // Enough to rebuild `state_` as the last use left it. A fork never finds these half changed.
  const FactorState::Request request_;
  const DType dtype_;
  SparseArray matrix_;
  bool is_usable_;
};

/// Lets the solvers call the private constructor of `Factorization`.
struct FactorAccess {
  static Factorization make(std::unique_ptr<FactorState> state) {
    return Factorization(std::make_shared<SharedFactors>(std::move(state)));
  }
};

}  // namespace ndfuse::sparse::detail
