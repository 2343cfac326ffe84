// The job behind convolutions and dense layers. Only the CPU runs it.
#pragma once

#include <span>

#include "ir/dense_job.hpp"
#include "ndfuse/op.hpp"

namespace ndfuse::ir {

/// An elementwise function that a job applies to its results.
struct Epilogue {
  /// An op on the value so far. A binary op gets `number` as its second operand.
  struct Step {
    Op op;
    double number = 0;
  };
  static constexpr std::size_t most_steps = 4;

  std::span<const Step> steps = {};
  /// Whether the function is `x * steps(x)`, and not `steps(x)`.
  bool is_gate = false;
};

/// `out[m, g, n] = epilogue(bias[g, n] + sum over k of a[g, m, k] * b[g, k, n])`, in float32 or
/// float64. Both `m` and `k` stand for several axes of `a`, which may have any strides. So `a` can
/// be a view of overlapping windows, and is never copied.
struct ContractionJob {
  DType dtype;
  std::int64_t groups;
  /// The axes of `m` and of `k`. Their offsets are not used.
  Layout rows, depth;
  std::int64_t group_stride;
  Region a;
  Matrices b;
  /// It may be null. It has no gaps, and nor has `out`.
  Region bias;
  Region out;
  Epilogue epilogue;

  Summary summary() const {
    return {"contraction",
            dtype,
            loop_of({rows.size(), groups, b.cols}),
            a.bytes + (groups * b.rows * b.cols * b.item),
            out.bytes,
            {b.rows}};
  }
};

}  // namespace ndfuse::ir
