// The primitive behind all dense algebra: one routine of BLAS, of LAPACK or of ndfuse's own, run on
// a *stack*, which is an array whose last two axes are matrices and whose others are a batch.
#pragma once

#include "ndfuse/elementwise.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse::linalg {

using ir::DenseJob;
using ir::Diag;
using ir::Side;
using ir::Transpose;
using ir::Uplo;
using Routine = DenseJob::Routine;

/// The axes before the last two.
Shape batch_of(const Array& x);
/// `batch`, followed by the axes of `last`.
Shape joined(Shape batch, const Shape& last);

/// A stack of column-major matrices with unspecified values, on the device of `beside`.
Array empty_columns(const Array& beside, const Shape& batch, std::int64_t rows, std::int64_t cols,
                    DType dtype);
/// A copy of `x` as `dtype` whose matrices are column-major, broadcast to `batch` if one is given.
Array column_copy(Array x, DType dtype, const std::optional<Shape>& batch = {});

/// A stack of matrices, or of their conjugates, which are then not computed. Its array is plain.
struct Stack {
  Stack() = default;
  Stack(const Array& values, bool conjugates = false)
      : array(plain(values)), conjugated(conjugates && is_complex(array.dtype())) {}

  /// The shape and strides of its first matrix, with no address.
  ir::Matrices first() const;
  Stack transposed() const { return {array.mT(), conjugated}; }
  /// The stack as BLAS's flag `trans` would read it.
  Stack with(Transpose trans) const;
  /// The elements as an array, with any conjugation applied.
  Array values() const { return conjugated ? conj(array) : array; }
  /// Itself if BLAS can take its strides, or else a column-major copy.
  Stack for_blas() const;
  /// Itself if it is column-major, not conjugated and suits BLAS, or else a copy that is so.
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
  /// If it is given, it gets the status of each matrix, as a 1 by 1 matrix of int32 in C order.
  Array info = {};
};

/// The first matrix for which a routine failed: its LAPACK status, `info`, is not 0.
struct Fault {
  /// In the C order of the batch of `out`.
  std::int64_t index;
  int info;
};

/// `a @ b` for two vectors or matrices that it `takes`.
struct SmallProduct {
  static bool takes(const Array& a, const Array& b);

  Array result(const Array& a, const Array& b) const;
  ir::SmallProductJob job(JobOperands& bind, Region out, const Array& a, const Array& b) const;
  Array run_traced(const Array& a, const Array& b) const;
};

/// Runs the routine that `options` names, unless `out` is empty. The job's dtype, operands and
/// batch come from the stacks.
struct Dense {
  const DenseJob& options;

  std::optional<Fault> run(const Stacks& stacks) const;
};

}  // namespace ndfuse::linalg
