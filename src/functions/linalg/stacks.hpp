#pragma once

#include <optional>

#include "functions/array/common.hpp"
#include "ir/dense_job.hpp"
#include "ndfuse/linalg.hpp"

// Arrays as stacks of matrices, and jobs on them.
namespace ndfuse::linalg {

using ir::DenseJob;
using ir::Diag;
using ir::Side;
using ir::Transpose;
using ir::Uplo;
using Routine = DenseJob::Routine;

void require_matrices(std::string_view op, const Array& x);
void require_square(std::string_view op, const Array& x);

/// Throws unless each is one of its enumerators.
template <class... Options>
void require_valid(Options... options) {
  (to_string(options), ...);
}

/// The axes before the last two.
Shape batch_of(const Array& x);
Shape joined(Shape batch, const Shape& last);

inline bool uses_helpers() { return this_context().is_on(Setting::helpers); }
inline bool is_on_cpu(const Array& x) { return x.device() == Device{}; }

inline Array conjugate(const Array& x) { return is_complex(x.dtype()) ? conj(x) : x; }
inline Array adjoint(const Array& x) { return conjugate(x.mT()); }
inline Array identity_like(const Array& x, std::int64_t n) {
  return eye(n, {.dtype = x.dtype(), .device = x.device()});
}

/// An array of unspecified values, whose matrices are column-major.
Array empty_columns(const Array& beside, const Shape& batch, std::int64_t rows, std::int64_t cols,
                    DType dtype);
/// A copy of `x` like that, broadcast to `batch` if one is given.
Array column_copy(Array x, DType dtype, const std::optional<Shape>& batch = {});

/// A stack of matrices, or of their conjugates.
struct Stack {
  Stack() = default;
  Stack(Array values, bool conjugates = false)
      : array(is_compressed(values) ? expanded(values) : std::move(values)),
        conjugated(conjugates && is_complex(array.dtype())) {}

  /// Its first matrix, with no address.
  ir::Matrices form() const;
  Stack transposed() const { return {array.mT(), conjugated}; }
  Stack with(Transpose trans) const;
  Array values() const { return conjugated ? conj(array) : array; }
  /// Itself, or a copy if it is not as the name says.
  Stack for_blas() const;
  Stack column_major() const;

  Array array;
  bool conjugated = false;
};

/// The operands of a `DenseJob`. The batch axes of `a` and `b` broadcast to those of the rest.
struct Stacks {
  Stack a = {};
  Stack b = {};
  Array out;
  Array values = {};
  Array left = {};
  Array right = {};
};

/// The first matrix whose `info` is not 0.
struct Fault {
  /// In the C order of the batch of `out`.
  std::int64_t index;
  int info;
};

/// Runs a job that has its routine and options, unless `out` is empty.
std::optional<Fault> run(DenseJob job, const Stacks& stacks);

/// A job with `alpha` and `beta` as numbers of `dtype`.
DenseJob scaled_job(Routine routine, DType dtype, const Scalar& alpha = 1, const Scalar& beta = 0);

}  // namespace ndfuse::linalg
