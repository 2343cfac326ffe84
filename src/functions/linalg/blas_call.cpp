// Checks a BLAS call's operands, and copies those that BLAS cannot use as they are.
#include "functions/linalg/blas_call.hpp"

namespace ndfuse::linalg {
namespace {

Footprint footprint_of(const Array& x) {
  return {evaluated_data(x), x.shape(), x.strides(), x.dtype()};
}

}  // namespace

void require_axis(std::string_view op, const Array& x) {
  if (x.ndim() == 0) fail<ShapeError>(op, ": an array of rank 0 is no vector");
}

BlasCall::BlasCall(std::string_view op, std::initializer_list<Operand> inputs,
                   const Array& destination)
    : call_(op, std::span(inputs), destination),
      op_(op),
      destination_(destination),
      dtype_(destination.dtype()),
      is_traced_(ndfuse::is_traced(std::span(inputs)) || ndfuse::is_traced(destination)) {
  require_writable(op, destination);
  if (!is_inexact(dtype_))
    fail<DTypeError>(op, ": the destination must be of floats or complex numbers, not ", dtype_);
  for (const Operand& input : inputs) {
    const Array* x = input.array();
    if (x != nullptr) require_on(op, *x, destination.device());
    dtype_ = x != nullptr ? result_type(dtype_, x->dtype()) : result_type(dtype_, input.scalar());
  }
  if (!casts_within_kind(dtype_, destination.dtype()))
    fail<DTypeError>(op, ": the result is ", dtype_, ", and the destination ", destination.dtype());
  dtype_ = working_dtype(dtype_);
}

void BlasCall::require_shape(std::string_view name, const Array& x, const Shape& batch,
                             const Shape& core) const {
  const Shape whole = joined(batch, core);
  bool fits = x.shape().size() >= core.size() && x.shape().size() <= whole.size();
  for (std::size_t back = 1; fits && back <= x.shape().size(); ++back) {
    const std::int64_t length = x.shape()[x.shape().size() - back];
    fits = length == whole[whole.size() - back] || (length == 1 && back > core.size());
  }
  if (!fits) fail<ShapeError>(op_, ": ", name, " has shape ", x.shape(), " where ", whole, " fits");
}

Array BlasCall::input(const Array& x) const {
  const bool overlaps = x.dtype() == dtype_ && x.size() > 0 && destination_.size() > 0 &&
                        footprint_of(x).may_overlap(footprint_of(destination_));
  return overlaps ? copy(x) : as_dtype(x, dtype_);
}

void BlasCall::write(const Array& matrices,
                     const std::function<void(const Array& out)>& routine) const {
  if (matrices.size() == 0) return;
  if (matrices.dtype() == dtype_ && Stack(matrices).first().suits_blas()) return routine(matrices);
  const Array out = column_copy(matrices, dtype_);
  routine(out);
  matrices.assign(out);
}

void run_triangular(DenseJob job, const Stack& a, const Array& out) {
  if (Stack(out).first().is_column_major()) {
    run(job, {.a = a.for_blas(), .out = out});
    return;
  }
  // BLAS writes only column-major matrices, so the whole equation is transposed.
  job.side = job.side == Side::Left ? Side::Right : Side::Left;
  job.uplo = ir::flipped(job.uplo);
  run(job, {.a = a.transposed().for_blas(), .out = out.mT()});
}

}  // namespace ndfuse::linalg
