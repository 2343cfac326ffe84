#pragma once

#include <functional>

#include "functions/linalg/stacks.hpp"

namespace ndfuse::linalg {

void require_axis(std::string_view op, const Array& x);

/// One call of the `blas` namespace, which writes to `destination`.
class BlasCall {
 public:
  /// Throws unless the operands' devices and dtypes suit the destination.
  BlasCall(std::string_view op, std::initializer_list<Operand> inputs, const Array& destination);

  std::string_view op() const noexcept { return op_; }
  /// What it computes in.
  DType dtype() const noexcept { return dtype_; }

  /// Throws unless the last axes of `x` are `core`, and the others broadcast to `batch`.
  void require_shape(std::string_view name, const Array& x, const Shape& batch,
                     const Shape& core) const;

  /// `x` in that dtype, and apart from the destination.
  Array input(const Array& x) const;

  /// Has `routine` write to `matrices`, a view of the destination, or to a copy that suits BLAS.
  void write(const Array& matrices, const std::function<void(const Array& out)>& routine) const;

 private:
  ApiCall call_;
  std::string_view op_;
  const Array& destination_;
  DType dtype_;
};

/// Runs trmm or trsm with a triangular `a`, in place on `out`. Both suit BLAS.
void run_triangular(DenseJob job, const Stack& a, const Array& out);

}  // namespace ndfuse::linalg
