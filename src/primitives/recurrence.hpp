// Records one step of a recurrence, and runs all the steps as one job.
//
// The step is called on *stand-ins*: pending copies of its first arguments, from which even short
// ops stay pending. If nothing has needed their values when it returns, its results' graph is the
// body of the loop. Otherwise that call was simply the first step.
#pragma once

#include "ndfuse/loops.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse {

class Recurrence {
 public:
  /// `xs` are those of the first step. No array is empty or traced, and all are on the CPU.
  Recurrence(const std::vector<Array>& init, const std::vector<Array>& xs);

  const std::vector<Array>& carry() const noexcept { return carry_; }
  const std::vector<Array>& xs() const noexcept { return xs_; }

  /// Runs all the steps, given what the `first` returned. `xs` and the outputs `whole.ys` have a
  /// row for each step. Returns false, with nothing done, if the step is no one elementwise loop.
  bool run(const ScanResult& first, const std::vector<Array>& xs, std::int64_t length, bool reverse,
           ScanResult& whole) const;

 private:
  Array stand_in_for(const Array& x);

  /// What the stand-ins copy: those of the state, and then those of the inputs. Nothing else reads
  /// them, so a load's address tells which it is.
  std::vector<Array> originals_;
  std::vector<Array> carry_;
  std::vector<Array> xs_;
};

}  // namespace ndfuse
