// The kernel of `SmallProductJob`. Up to `small_side` terms, each result is summed in order with
// fused multiply-adds, which gives the bits that the same matrices have in a batch (small.cpp).
#include "devices/cpu/kernels/dispatch.hpp"

#include "ir/dense_job.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/small_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Job = ir::SmallProductJob;

template <class T>
struct Matrix {
  const T* data;
  std::int64_t rows, cols, row_stride, col_stride;

  static Matrix of(const ir::Matrices& x) {
    return {reinterpret_cast<const T*>(x.data), x.rows, x.cols, x.row_stride, x.col_stride};
  }
  const T* at(std::int64_t row, std::int64_t col) const {
    return data + (row * row_stride) + (col * col_stride);
  }
  Matrix transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  /// Itself if its columns are adjacent, or else such a copy in `room`.
  Matrix packed(T* room) const {
    if (col_stride == 1 || cols == 1) return *this;
    for (std::int64_t col = 0; col < cols; ++col) {
      for (std::int64_t row = 0; row < rows; ++row) room[(row * cols) + col] = *at(row, col);
    }
    return {room, rows, cols, cols, 1};
  }
};

template <class T>
HWY_INLINE T dot(const T* x, const T* y, std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  hn::Vec<decltype(d)> sums[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  std::int64_t i = 0;
  while (i + (4 * lanes) <= count) {
    for (auto& sum : sums) {
      sum = hn::MulAdd(hn::LoadU(d, x + i), hn::LoadU(d, y + i), sum);
      i += lanes;
    }
  }
  for (; i + lanes <= count; i += lanes)
    sums[0] = hn::MulAdd(hn::LoadU(d, x + i), hn::LoadU(d, y + i), sums[0]);
  if (i < count)
    sums[1] = hn::MulAdd(hn::LoadN(d, x + i, count - i), hn::LoadN(d, y + i, count - i), sums[1]);
  return hn::ReduceSum(d, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
}

/// The product of each row of `a` with the one row of `x`.
template <class T>
HWY_NOINLINE void multiply_rows(Matrix<T> a, Matrix<T> x, T* out) {
  HWY_ALIGN T room[2][Job::longest_dot + 1];
  if (a.rows == 1) a = a.packed(room[0]);
  x = x.packed(room[1]);
  for (std::int64_t row = 0; row < a.rows; ++row) out[row] = dot(a.at(row, 0), x.data, a.cols);
}

/// `height` rows of the result from `row` on, for a `panel` of `b` that has so many `vectors`. One
/// vector may be partial.
template <int height, int vectors, class T>
HWY_INLINE void multiply_block(Matrix<T> a, std::int64_t row, Matrix<T> panel, T* out,
                               std::int64_t width) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  hn::Vec<decltype(d)> sums[height][vectors];
  // The sum of -0 and any product is that product.
  for (auto& each : sums) {
    for (auto& sum : each) sum = hn::Set(d, T{-0.0});
  }
  for (std::int64_t k = 0; k < a.cols; ++k) {
    for (int j = 0; j < vectors; ++j) {
      const T* const from = panel.at(k, 0) + (j * lanes);
      const auto factors = vectors == 1 ? hn::LoadN(d, from, panel.cols) : hn::LoadU(d, from);
      for (int i = 0; i < height; ++i)
        sums[i][j] = hn::MulAdd(hn::Set(d, *a.at(row + i, k)), factors, sums[i][j]);
    }
  }
  for (int i = 0; i < height; ++i) {
    for (int j = 0; j < vectors; ++j) {
      T* const to = out + ((row + i) * width) + (j * lanes);
      if (vectors > 1 || panel.cols == lanes) hn::StoreU(sums[i][j], d, to);
      else hn::StoreN(sums[i][j], d, to, panel.cols);
    }
  }
}

/// Takes panels of so many `vectors` from column `col` on, while `b` has them.
template <int height, int vectors, class T>
HWY_INLINE void multiply_panels(Matrix<T> a, Matrix<T> b, T* out, std::int64_t& col, T* room) {
  constexpr std::int64_t width = vectors * hn::MaxLanes(hn::ScalableTag<T>());
  for (; col + (vectors == 1 ? 1 : width) <= b.cols; col += width) {
    const Matrix<T> panel =
        Matrix<T>{b.at(0, col), b.rows, std::min(width, b.cols - col), b.row_stride, b.col_stride}
            .packed(room);
    std::int64_t row = 0;
    for (; row + height <= a.rows; row += height)
      multiply_block<height, vectors>(a, row, panel, out + col, b.cols);
    for (; row < a.rows; ++row) multiply_block<1, vectors>(a, row, panel, out + col, b.cols);
  }
}

template <class T>
HWY_NOINLINE void multiply_matrices(Matrix<T> a, Matrix<T> b, T* out) {
  HWY_ALIGN T room[Job::deepest * 2 * hn::MaxLanes(hn::ScalableTag<T>())];
  std::int64_t col = 0;
  if (a.rows == 1 && b.col_stride == 1) multiply_panels<1, 4>(a, b, out, col, room);
  multiply_panels<4, 2>(a, b, out, col, room);
  multiply_panels<4, 1>(a, b, out, col, room);
}

template <class T>
void multiply(const Job& job) {
  Matrix<T> a = Matrix<T>::of(job.a);
  Matrix<T> b = Matrix<T>::of(job.b);
  // A result of one column lies as its transpose does.
  if (b.cols == 1) a = std::exchange(b, a.transposed()).transposed();
  if (a.rows == 1 && a.cols > ir::small_side && (b.cols == 1 || b.row_stride == 1))
    multiply_rows(b.transposed(), a, job.out.as<T>());
  else multiply_matrices(a, b, job.out.as<T>());
}

void small_product(const Job& job) {
  job.dtype == float32 ? multiply<float>(job) : multiply<double>(job);
}

}  // namespace

void install_small_product(Kernels& kernels) { kernels.small_product = small_product; }

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_small_product)
#endif
