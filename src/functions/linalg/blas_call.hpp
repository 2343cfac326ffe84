// What the functions of the `blas` namespace share. Unlike the rest of linear algebra, they write
// in place to an array of the application's, which may have any strides and may overlap an input.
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
  /// The dtype in which the call computes.
  DType dtype() const noexcept { return dtype_; }
  /// Whether a gradient is being taken through an operand. The call must then be made of functions
  /// that have rules.
  bool is_traced() const noexcept { return is_traced_; }

  /// Throws unless the last axes of `x` are `core`, and the others broadcast to `batch`.
  void require_shape(std::string_view name, const Array& x, const Shape& batch,
                     const Shape& core) const;

  /// `x` as `dtype()`. It is a copy if `x` may overlap the destination.
  Array input(const Array& x) const;

  /// Calls `routine` to update `matrices`, a view of the destination. If its dtype or strides do
  /// not suit BLAS, `routine` gets a copy, which is then written back.
  void write(const Array& matrices, const std::function<void(const Array& out)>& routine) const;

 private:
  ApiCall call_;
  std::string_view op_;
  const Array& destination_;
  DType dtype_;
  bool is_traced_;
};

/// Runs trmm or trsm with a triangular `a`, in place on `out`. `out` must suit BLAS, in either
/// order. `a` is copied if it does not.
void run_triangular(DenseJob job, const Stack& a, const Array& out);

}  // namespace ndfuse::linalg
