// The job behind all dense algebra: one routine of BLAS, of LAPACK or of ndfuse's own, on a batch
// of matrices. The primitive `Dense` makes it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "core/dtype.hpp"
#include "ir/summary.hpp"
#include "ndfuse/blas_options.hpp"

namespace ndfuse::ir {

using blas::Diag;
using blas::Side;
using blas::Transpose;
using blas::Uplo;

/// BLAS and LAPACK take sizes and strides as 32-bit integers.
inline constexpr std::int64_t largest_int = std::numeric_limits<std::int32_t>::max();
/// The most rows or columns in the `small_` routines, which are vectorised across the batch.
inline constexpr std::int64_t small_side = 16;

constexpr Uplo flipped(Uplo uplo) noexcept {
  return uplo == Uplo::Lower ? Uplo::Upper : Uplo::Lower;
}

/// Converts to any pointer, so that one list of arguments serves a routine of each dtype.
struct Address {
  void* data = nullptr;

  template <class T>
  operator T*() const noexcept {
    return static_cast<T*>(data);
  }
};

/// Matrices of one shape, evenly spaced. Strides are in elements.
struct Matrices {
  std::byte* data = nullptr;
  DeviceMemory* memory = nullptr;
  /// The bytes of one element.
  std::int64_t item = 0;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;
  std::int64_t batch_stride = 0;
  /// Whether the matrices meant are the conjugates of those in memory.
  bool conjugated = false;

  std::byte* at(std::int64_t row, std::int64_t col) const noexcept {
    return data + (((row * row_stride) + (col * col_stride)) * item);
  }
  Address first() const noexcept { return {data}; }

  /// The matrices of the batch from `index` on.
  Matrices from(std::int64_t index) const noexcept {
    Matrices later = *this;
    later.data += index * batch_stride * item;
    return later;
  }
  Matrices block(std::int64_t row, std::int64_t col, std::int64_t height,
                 std::int64_t width) const noexcept {
    return {at(row, col), memory,     item,         height,    width,
            row_stride,   col_stride, batch_stride, conjugated};
  }
  Matrices transposed() const noexcept {
    return {data, memory, item, cols, rows, col_stride, row_stride, batch_stride, conjugated};
  }

  bool is_column_major() const noexcept {
    return (row_stride == 1 || rows == 1) && (cols == 1 || col_stride >= rows);
  }
  /// Whether BLAS can read these matrices in place, as `transposition()` of column-major ones. BLAS
  /// has no option that conjugates without transposing.
  bool suits_blas() const noexcept {
    return (transposed().is_column_major() || (is_column_major() && !conjugated)) &&
           std::max({rows, cols, leading()}) <= largest_int;
  }
  Transpose transposition() const noexcept {
    if (conjugated) return Transpose::ConjTrans;
    return is_column_major() ? Transpose::NoTrans : Transpose::Trans;
  }
  /// BLAS's leading dimension, such as `lda`.
  std::int64_t leading() const noexcept {
    const Matrices stored = transposition() == Transpose::NoTrans ? *this : transposed();
    return std::max<std::int64_t>(stored.cols == 1 ? stored.rows : stored.col_stride, 1);
  }
};

/// `out = a @ b` for one pair of real matrices with any strides, for which a call of BLAS would
/// cost as much as the arithmetic. `out` is in C order. Only the CPU runs it.
struct SmallProductJob {
  static constexpr std::int64_t most_multiplications = 32768;
  /// The most columns of `a`, and the most if the result is one number.
  static constexpr std::int64_t deepest = 256;
  static constexpr std::int64_t longest_dot = 4095;

  DType dtype;
  Matrices a, b;
  Region out;

  std::int64_t elements() const noexcept { return a.rows * b.cols; }
  Summary summary() const {
    return {"small_product", dtype,   {a.rows, b.cols}, (a.rows + b.cols) * a.cols * a.item,
            out.bytes,       {a.cols}};
  }
};

/// One routine of dense algebra on a batch, with no empty operand. `a` and `b` are only read, and
/// overlap none of the others. Unless a routine says otherwise, `a` and `b` suit BLAS, the rest are
/// column-major, and the dtype is float32, float64 or complex. Pivots are int32, as LAPACK's.
struct DenseJob {
  enum class Routine : std::uint8_t {
    /// `out = alpha * a @ b + beta * out`. A GPU also takes the 16-bit floats.
    gemm,
    /// Like `gemm`, with a symmetric or Hermitian `a` that multiplies from `side`. Only its
    /// triangle `uplo` is read. `a` and `b` are column-major.
    symm,
    hemm,
    /// Sets the triangle `uplo` of `out = alpha * a @ a.mT + beta * out`. `herk` conjugates the
    /// last factor.
    syrk,
    herk,
    /// `out = alpha * a @ out` for a triangular `a`, which multiplies from `side`. `trsm` uses the
    /// inverse of `a`. `uplo` names the triangle by `a`'s indices, whatever its order in memory.
    trmm,
    trsm,

    // These factor `out` in place, by its lower triangle if it is Hermitian, and set `info`.
    // `values` gets the pivots, the reflectors' scales, or the spectrum.
    lu,
    cholesky,
    /// A GPU takes only real matrices, here and in `ldl_solve`.
    ldl,
    qr,
    /// With `vectors`, `out` becomes the eigenvectors.
    eigh,
    /// With `vectors`, `right` gets the eigenvectors. For a real matrix, `values` has all the real
    /// parts and then all the imaginary ones. A conjugate pair's two columns then hold the real and
    /// the imaginary part of the pair's first vector.
    eig,
    /// `out` has no more columns than rows. With `vectors`, `left` gets U, and `right` Vh.
    svd,

    /// `lu_solve` and `ldl_solve` solve for `out` in place, with the factors `a` and the pivots
    /// `b`. `lu_solve` transposes the matrix as `trans` says.
    lu_solve,
    /// On a GPU, its pivots are int64.
    ldl_solve,
    /// Turns the reflectors in `out`, whose scales are `b`, into columns of Q.
    qr_expand,
    /// Multiplies `out` by the adjoint of the Q of `a` and `b`. It may borrow `a` as scratch.
    qr_apply,

    // ndfuse's own kernels for the CPU. `a` and `b` have any strides, and `out` is in C order.
    /// `out = a @ b`. Both products also take integers of 4 and 8 bytes. For an int32
    /// `own_product`, `a` and `b` may be int16, if the summed axis has an even length and is
    /// contiguous in both.
    own_product,
    small_product,
    /// `out = inv(a) @ b`, or with no `b`, `inv(a)`. `info` is -1 if `a` is not finite.
    small_solve,
    small_cholesky,
    /// `out` is a row whose product is the determinant.
    small_determinant,
  };

  Routine routine;
  DType dtype = float64;
  Cell alpha = {};
  Cell beta = {};
  Side side = Side::Left;
  Uplo uplo = Uplo::Lower;
  Transpose trans = Transpose::NoTrans;
  Diag diag = Diag::NonUnit;
  bool vectors = false;
  /// Whether `out` is the application's, which must not be left half written.
  bool in_place = false;

  std::int64_t batch = 1;
  Matrices a = {};
  Matrices b = {};
  Matrices out = {};
  Matrices values = {};
  Matrices left = {};
  Matrices right = {};
  /// An int32 for each matrix: 0 for success, or else the pivot at fault, counted from 1.
  Matrices info = {};

  std::array<Matrices*, 7> operands() noexcept {
    return {&a, &b, &out, &values, &left, &right, &info};
  }

  /// The job of the matrices at `index` alone.
  DenseJob only(std::int64_t index) const noexcept {
    DenseJob one = *this;
    one.batch = 1;
    for (Matrices* operand : one.operands()) *operand = operand->from(index);
    return one;
  }

  /// Who implements a routine.
  enum class Family : std::uint8_t { blas, lapack, own };
  struct RoutineInfo {
    const char* name;
    Family family;
    /// Whether it reports a fault for each matrix in `info`.
    bool sets_info = false;
    /// The work of one of its multiplications, relative to one in a matrix product.
    int cost = 1;
  };

  const RoutineInfo& about() const noexcept {
    using enum Family;
    // One row for each `Routine`, in its order.
    // clang-format off
    static constexpr auto table = std::to_array<RoutineInfo>({
        {"gemm", blas}, {"symm", blas}, {"hemm", blas}, {"syrk", blas}, {"herk", blas},
        {"trmm", blas}, {"trsm", blas},
        {"lu", lapack, true}, {"cholesky", lapack, true}, {"ldl", lapack, true},
        {"qr", lapack, true, 8}, {"eigh", lapack, true, 8}, {"eig", lapack, true, 8},
        {"svd", lapack, true, 8},
        {"lu_solve", lapack}, {"ldl_solve", lapack}, {"qr_expand", lapack}, {"qr_apply", lapack},
        {"own_product", own}, {"small_product", own}, {"small_solve", own, true},
        {"small_cholesky", own, true}, {"small_determinant", own}});
    // clang-format on
    return table[static_cast<std::size_t>(routine)];
  }
  /// As for the jobs on plain arrays.
  std::int64_t elements() const noexcept {
    const bool is_tiny = batch == 1 && std::max({a.rows, a.cols, out.rows, out.cols}) <= small_side;
    return is_tiny && is_own() ? out.rows * out.cols : no_limit;
  }
  bool is_blas() const noexcept { return about().family == Family::blas; }
  bool is_own() const noexcept { return about().family == Family::own; }
  /// The triangle of a triangular `a` as BLAS sees it in memory.
  Uplo stored_uplo() const noexcept {
    return a.transposition() == Transpose::NoTrans ? uplo : flipped(uplo);
  }

  Summary summary() const {
    const auto bytes = [&](const Matrices& x) {
      return x.rows * x.cols * x.item * (x.batch_stride == 0 ? 1 : batch);
    };
    const bool has_a = a.data != nullptr;
    return {about().name,
            dtype,
            batch == 1 ? Shape{out.rows, out.cols} : Shape{batch, out.rows, out.cols},
            has_a ? bytes(a) + bytes(b) : bytes(out),
            bytes(out) + bytes(values) + bytes(left) + bytes(right),
            has_a ? Shape{a.cols} : Shape{}};
  }
};

}  // namespace ndfuse::ir
