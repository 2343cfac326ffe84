// The first stage of a large svd. LAPACK's gebrd reads the matrix twice for each column, and is
// bound by memory. This reads it once, after G. W. Howell and others, ACM Trans. Math. Softw. 34
// (2008).
#include <lapacke.h>

#include <cmath>
#include <cstring>

#include "devices/cpu/dense/blocked.hpp"
#include "devices/cpu/dense/openblas.hpp"

namespace ndfuse::devices::cpu {
namespace {

constexpr std::int64_t panel = 16;
/// A matrix of this side fits the cache, and is left to LAPACK.
constexpr std::int64_t last_side = 192;
constexpr std::int64_t cached_bytes = std::int64_t{192} << 10U;

/// Step `i` makes a Householder reflector for column `i`, and one for row `i`. The row's reflector
/// is the row times a number, so each block of columns is multiplied by its part of the row while
/// it is in cache, and the number is applied afterwards. The rest of `a` is updated only after each
/// panel of steps. Until then the true matrix is `a - left @ right.T`, and each step adds two
/// columns to `left` and to `right`.
template <class T>
class Reduction {
 public:
  Reduction(const Matrices& a, const Bidiagonal& result, const Team& team)
      : a_(a),
        result_(result),
        team_(team),
        memory_(team.execution.payer,
                (((a.rows + a.cols + 1) * 2 * panel) + (a.rows * team.threads)) * a.item),
        left_(matrix_at(memory_.data(), dtype, a.rows, 2 * panel)),
        right_(matrix_at(left_.at(0, 2 * panel), dtype, a.cols, 2 * panel)),
        sums_(matrix_at(right_.at(0, 2 * panel), dtype, a.rows, team.threads)),
        weights_(matrix_at(sums_.at(0, team.threads), dtype, 2 * panel, 1)) {}

  void run() {
    std::int64_t done = 0;
    for (; a_.cols - done > last_side; done += panel) {
      for (std::int64_t i = 0; i < panel; ++i) step(done + i, 2 * i);
      const std::int64_t first = done + panel;
      const std::int64_t rows = a_.rows - first;
      share_columns(first, [&](std::int64_t /*share*/, std::int64_t begin, std::int64_t end) {
        multiply_add(dtype, -1, left_.block(first, 0, rows, 2 * panel),
                     right_.block(begin, 0, end - begin, 2 * panel).transposed(), 1,
                     a_.block(first, begin, rows, end - begin));
      });
    }
    const BlasThreads alone(1);
    NDFUSE_BY_PRECISION(dtype, LAPACKE_sgebrd_work, LAPACKE_dgebrd_work, LAPACK_COL_MAJOR,
                        a_.rows - done, a_.cols - done, Address{a_.at(done, done)}, a_.leading(),
                        at(result_.diagonal, done), at(result_.above, done),
                        at(result_.left_scales, done), at(result_.right_scales, done),
                        Address{memory_.data()}, memory_.bytes() / a_.item);
  }

 private:
  static constexpr DType dtype = dtype_of<T>;

  static Address at(Address vector, std::int64_t i) { return {static_cast<T*>(vector) + i}; }
  static T& value(const Matrices& x, std::int64_t row = 0, std::int64_t col = 0) {
    return *reinterpret_cast<T*>(x.at(row, col));
  }

  /// Calls `work(share, begin, end)` on equal parts of the columns from `first` on, and returns the
  /// number of parts.
  template <class Work>
  std::int64_t share_columns(std::int64_t first, const Work& work) const {
    const std::int64_t width = round_up(ceil_div(a_.cols - first, team_.threads), 8);
    team_.share(a_.cols - first, width, [&](std::int64_t begin, std::int64_t end) {
      const BlasThreads alone(1);
      work(begin / width, first + begin, first + end);
    });
    return ceil_div(a_.cols - first, width);
  }

  /// Turns `x` into the reflector that takes it to `length` on the first axis, and gives its scale.
  static T make_reflector(const Matrices& x, Address length, Address scale) {
    NDFUSE_BY_PRECISION(dtype, LAPACKE_slarfg_work, LAPACKE_dlarfg_work, x.rows, x.first(),
                        Address{x.at(1, 0)}, 1, scale);
    *static_cast<T*>(length) = std::exchange(value(x), 1);
    return *static_cast<T*>(scale);
  }

  /// Reflects column `i` and row `i`. The panel's earlier steps have filled `used` columns of
  /// `left_` and `right_`.
  void step(std::int64_t i, std::int64_t used) {
    const std::int64_t rows = a_.rows - i;
    const Matrices v = left_.block(i, used, rows, 1);
    T scale = 0;
    {
      const BlasThreads alone(1);
      const Matrices earlier = left_.block(i, 0, rows, used);
      std::memcpy(v.data, a_.at(i, i), rows * sizeof(T));
      multiply_add(dtype, -1, earlier, right_.block(i, 0, 1, used).transposed(), 1, v);
      scale = make_reflector(v, at(result_.diagonal, i), at(result_.left_scales, i));
      std::memcpy(a_.at(i, i), v.data, rows * sizeof(T));
      multiply_add(dtype, 1, earlier.transposed(), v, 0, weights_.block(0, 0, used, 1));
    }
    const std::int64_t shares =
        share_columns(i + 1, [&](std::int64_t share, std::int64_t begin, std::int64_t end) {
          sweep(i, used, scale, begin, end, sums_.block(0, share, rows - 1, 1));
        });
    const BlasThreads alone(1);
    reflect_row(i, used + 1, shares);
  }

  /// The one read of the columns from `begin` up to `end`. It finds the column reflector's effect
  /// on them, then their part of the updated row `i`, and writes their product with that part to
  /// `sum`.
  void sweep(std::int64_t i, std::int64_t used, T scale, std::int64_t begin, std::int64_t end,
             const Matrices& sum) const {
    const std::int64_t rows = a_.rows - i;
    const Matrices earlier = right_.block(begin, 0, end - begin, used);
    const Matrices effect = right_.block(begin, used, end - begin, 1);
    const Matrices row = right_.block(begin, used + 1, end - begin, 1);
    for (std::int64_t j = begin; j < end; ++j) {
      value(effect, j - begin) = 0;
      value(row, j - begin) = value(a_, i, j);
    }
    multiply_add(dtype, -scale, earlier, weights_.block(0, 0, used, 1), 1, effect);
    multiply_add(dtype, -1, earlier, left_.block(i, 0, 1, used).transposed(), 1, row);
    std::memset(sum.data, 0, sum.rows * sizeof(T));
    const std::int64_t width = round_up(ceil_div(cached_bytes, rows * a_.item), 8);
    for (std::int64_t first = begin; first < end; first += width) {
      const std::int64_t last = std::min(first + width, end);
      multiply_add(dtype, scale, a_.block(i, first, rows, last - first).transposed(),
                   left_.block(i, used, rows, 1), 1, right_.block(first, used, last - first, 1));
      for (std::int64_t j = first; j < last; ++j) value(row, j - begin) -= value(effect, j - begin);
      // The reflector's first element is 1, and no multiple of the row's.
      const std::int64_t from = std::max(first, i + 2);
      multiply_add(dtype, 1, a_.block(i + 1, from, rows - 1, last - from),
                   right_.block(from, used + 1, last - from, 1), 1, sum);
    }
  }

  /// Makes the reflector of row `i`, and finds its effect from the sums that `sweep` left.
  void reflect_row(std::int64_t i, std::int64_t used, std::int64_t shares) {
    const std::int64_t rows = a_.rows - i - 1;
    const std::int64_t cols = a_.cols - i - 1;
    const Matrices u = right_.block(i + 1, used, cols, 1);
    const Matrices effect = left_.block(i + 1, used, rows, 1);
    const T head = value(u);
    const T scale = make_reflector(u, at(result_.above, i), at(result_.right_scales, i));
    for (std::int64_t j = 0; j < cols; ++j) value(a_, i, i + 1 + j) = value(u, j);
    const T divisor = head - *static_cast<T*>(at(result_.above, i));
    // With so small a row, the products in `sweep` may have underflowed, so they are made again.
    if (std::fabs(divisor) < std::sqrt(std::numeric_limits<T>::min())) {
      multiply_add(dtype, 1, a_.block(i + 1, i + 1, rows, cols), u, 0, effect);
    } else {
      std::memcpy(effect.data, a_.at(i + 1, i + 1), rows * sizeof(T));
      for (std::int64_t share = 0; share < shares; ++share) {
        const T* const sum = &value(sums_, 0, share);
        T* const total = effect.first();
        for (std::int64_t row = 0; row < rows; ++row) total[row] += sum[row] / divisor;
      }
    }
    const Matrices weights = weights_.block(0, 0, used, 1);
    multiply_add(dtype, 1, right_.block(i + 1, 0, cols, used).transposed(), u, 0, weights);
    multiply_add(dtype, -scale, left_.block(i + 1, 0, rows, used), weights, scale, effect);
  }

  const Matrices& a_;
  const Bidiagonal& result_;
  const Team& team_;
  Buffer memory_;
  Matrices left_;
  Matrices right_;
  /// One column for each share of the columns, for its `sum` in `sweep`.
  Matrices sums_;
  Matrices weights_;
};

}  // namespace

void bidiagonalise(const Matrices& a, const Bidiagonal& result, const Team& team) {
  if (a.item == sizeof(float)) return Reduction<float>(a, result, team).run();
  Reduction<double>(a, result, team).run();
}

}  // namespace ndfuse::devices::cpu
