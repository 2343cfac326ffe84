// Turns arrays into the operands of a job. Jobs read plain memory, so this is where an operand is
// computed, decoded if it is compressed, and given bools of 0 and 1. Passes need no such copies:
// they decode and cast as they load (`Node::add_leaf`).
#pragma once

#include <array>

#include "devices/launch.hpp"
#include "primitives/array_state.hpp"

namespace ndfuse {

using ir::Region;

/// `x`, or a copy in the same order if a kernel could not read its bytes as they are.
Array plain(const Array& x);
/// `x`, or a copy if it is not both plain and contiguous in C order.
Array dense(const Array& x);

/// Computes `x`, and gives its memory from the first element on. `x` must outlive the result.
Region region_of(const Array& x);

/// Collects the operands of one job, and then launches it.
class JobOperands {
 public:
  explicit JobOperands(Device device) noexcept : options_{device} {}

  /// Evaluates `x`, and gives its memory as it is, with any strides.
  Region as_is(const Array& x);
  /// The memory of `dense(x)`, which lasts as long as this object. A job may call this at most
  /// twice.
  Region as_dense(const Array& x);
  /// The memory of an array that the application may have. Whatever still needs its old values is
  /// computed first, and the job cannot be cancelled. Bind the job's other operands before it.
  Region update(const Array& x);

  /// Runs the job. At a memory limit, it frees what it can and tries again.
  void launch(const ir::Job& job) const;
  /// Runs a job that cannot be tried twice, as it may have overwritten its input by the time that
  /// it meets a limit.
  void launch_once(const ir::Job& job) const { devices::launch(job, this_context(), options_); }

 private:
  devices::LaunchOptions options_;
  /// Keeps the results of `dense` alive for the job.
  std::array<Array, 2> kept_;
  std::size_t kept_count_ = 0;
};

}  // namespace ndfuse
