// The last resort of `FactorState`, for a solution that refinement and new pivots did not mend.
#pragma once

#include "functions/sparse/equations.hpp"
#include "functions/sparse/scaled_engine.hpp"

namespace ndfuse::sparse {

/// Solves for a right side on which a matrix's own factors have failed, by factoring the matrix
/// again with scales that suit it. The last such factors are kept, as they may suit the next too.
class Rescaling {
 public:
  Rescaling(Library library, const SparseArray& a) : library_(library), matrix_(a) {}

  /// The best solution found for the one column of `b`. That is `failed` if none is better.
  Solutions solve(const Array& b, const Solutions& failed);

 private:
  struct Factors {
    /// For each equation, a power of two that keeps its terms from overflowing.
    Array weights;
    Equations weighed;
    std::unique_ptr<ScaledEngine> engine;
  };

  /// Sets `factors_` to suit unknowns of size `2^exponents`, or to none if a pivot is 0.
  void factor(const Array& exponents);

  Library library_;
  SparseArray matrix_;
  std::optional<Factors> factors_;
};

}  // namespace ndfuse::sparse
