#pragma once

#include "functions/sparse/equations.hpp"
#include "functions/sparse/scaled_engine.hpp"

namespace ndfuse::sparse {

/// Solves for right sides on which a matrix's own factors have failed, with others that are scaled
/// to suit each. It keeps the last, which may well suit the next right side too.
class Rescaling {
 public:
  Rescaling(Library library, const SparseArray& a) : library_(library), matrix_(a) {}

  /// The best solution that it finds for the one column of `b`, which may still be `failed`.
  Solutions solve(const Array& b, const Solutions& failed);

 private:
  struct Factors {
    /// For each equation, a power of two that keeps its terms from overflowing.
    Array weights;
    Equations weighed;
    std::unique_ptr<ScaledEngine> engine;
  };

  /// For unknowns of these sizes. If a pivot is 0, there are then no factors.
  void factor(const Array& exponents);

  Library library_;
  SparseArray matrix_;
  std::optional<Factors> factors_;
};

}  // namespace ndfuse::sparse
