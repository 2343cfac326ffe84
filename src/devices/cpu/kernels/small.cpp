// The kernels of the `small_` dense routines, for batches of small matrices. Each lane of a vector
// works on a matrix of its own, and no lane's result depends on another's.
#include "devices/cpu/kernels/dispatch.hpp"

#include <cstring>

#include "devices/cpu/dense/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/small.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Routine = DenseJob::Routine;

#include "devices/cpu/kernels/lane_numbers.inc"

/// Prefetches the next group of matrices a cache line at a time, from inside the loops. All at
/// once, the requests would fill the processor's queue and stall.
class Lookahead {
 public:
  Lookahead(const DenseJob& job, std::int64_t first, std::int64_t count)
      : runs_{run_of(job.a, first, count), run_of(job.b, first, count),
              run_of(job.out, first, count)} {}

  HWY_INLINE void step() {
#pragma GCC unroll 3
    for (const Run& run : runs_) {
      if (done_ < run.bytes) __builtin_prefetch(run.start + done_, 0, 2);
    }
    done_ += 64;
  }

 private:
  struct Run {
    const std::byte* start;
    std::int64_t bytes;
  };

  static Run run_of(const Matrices& x, std::int64_t first, std::int64_t count) {
    const std::int64_t apart = x.batch_stride * x.item;
    return {x.data + (first * apart), x.batch_stride <= 2 * x.rows * x.cols ? count * apart : 0};
  }

  std::array<Run, 3> runs_;
  std::int64_t done_ = 0;
};

/// As many matrices as a vector has lanes, in C order. Each `Number` holds one element of them all.
template <class Number>
struct Group {
  using T = Number::Part;
  static constexpr std::int64_t part = sizeof(T);
  static constexpr std::int64_t vector = sizeof(Lanes<T>);
  static constexpr std::int64_t parts = sizeof(Number) / vector;
  /// Matrices of up to this many real numbers are moved by a loop, which beats a call of `copy`.
  static constexpr std::int64_t few = 4;

  Number* data;
  std::int64_t rows;
  std::int64_t cols;

  Number* operator[](std::int64_t row) const { return data + (row * cols); }
  std::byte* bytes() const { return reinterpret_cast<std::byte*>(data); }

  void load(const Matrices& from, std::int64_t count, CopyKernel copy) const {
    const std::int64_t apart = from.batch_stride * from.item;
    const std::int64_t size = rows * cols;
    if ((from.col_stride == 1 || cols == 1) && (from.row_stride == cols || rows == 1)) {
      if (size * parts > few)
        return copy({bytes(), vector, part}, {from.data, part, apart}, size * parts, count);
      for (std::int64_t i = 0; i < size * parts; ++i) {
        for (std::int64_t lane = 0; lane < count; ++lane)
          std::memcpy(bytes() + (i * vector) + (lane * part),
                      from.data + (i * part) + (lane * apart), part);
      }
      return;
    }
    for (std::int64_t i = 0; i < rows * parts; ++i) {
      copy({bytes() + (((i / parts * cols * parts) + (i % parts)) * vector), parts * vector, part},
           {from.at(i / parts, 0) + (i % parts * part), from.col_stride * from.item, apart}, cols,
           count);
    }
  }

  void store(const Matrices& to, std::int64_t count, CopyKernel copy) const {
    const std::int64_t apart = to.batch_stride * to.item;
    const std::int64_t size = rows * cols * parts;
    if (size > few) return copy({to.data, apart, part}, {bytes(), part, vector}, count, size);
    for (std::int64_t i = 0; i < size; ++i) {
      for (std::int64_t lane = 0; lane < count; ++lane)
        std::memcpy(to.data + (i * part) + (lane * apart), bytes() + (i * vector) + (lane * part),
                    part);
    }
  }
};

template <class Number>
void multiply(Group<Number> a, Group<Number> b, Group<Number> out, Lookahead ahead) {
  for (std::int64_t i = 0; i < out.rows; ++i) {
    std::int64_t j = 0;
    // Four sums at once hide each other's latency.
    for (; j + 4 <= out.cols; j += 4) {
      std::array<Number, 4> sums;
      for (std::int64_t l = 0; l < 4; ++l) {
        ahead.step();
        sums[l] = a[i][0] * b[0][j + l];
      }
      for (std::int64_t k = 1; k < a.cols; ++k) {
        for (std::int64_t l = 0; l < 4; ++l) sums[l] = sums[l].plus_product(a[i][k], b[k][j + l]);
      }
      for (std::int64_t l = 0; l < 4; ++l) out[i][j + l] = sums[l];
    }
    for (; j < out.cols; ++j) {
      ahead.step();
      Number sum = a[i][0] * b[0][j];
      for (std::int64_t k = 1; k < a.cols; ++k) sum = sum.plus_product(a[i][k], b[k][j]);
      out[i][j] = sum;
    }
  }
}

/// `info`, with `pivot + 1` in each lane that `is_bad` and has no earlier fault.
template <class V, class Mask>
V with_fault(V info, Mask is_bad, std::int64_t pivot) {
  const hn::DFromV<V> d;
  return hn::IfThenElse(hn::And(is_bad, hn::Eq(info, hn::Zero(d))), hn::Set(d, pivot + 1), info);
}

/// 0 in the lanes whose matrix is all finite, and NaN in the others.
template <class Number>
auto poison_of(Group<Number> a) {
  auto poison = Number::of(0).re;
  for (std::int64_t i = 0; i < a.rows * a.cols; ++i) poison = hn::Or(poison, a.data[i].poison());
  return poison;
}

template <class Number, class Mask>
void swap_where(Mask mask, Number* first, Number* second, std::int64_t count) {
  for (std::int64_t j = 0; j < count; ++j) {
    // This swaps by XOR. A compiler would turn two selections into masked stores, which later loads
    // have to wait for.
    const Number change = Number::choose(mask, first[j] ^ second[j], Number::of(0));
    first[j] = first[j] ^ change;
    second[j] = second[j] ^ change;
  }
}

/// Uses no fused multiply-add, so that rows that cancel in exact arithmetic more often give exact
/// zeros here too.
template <class Number>
void subtract_row(Number* row, Number factor, const Number* other, std::int64_t count) {
  for (std::int64_t j = 0; j < count; ++j) row[j] = row[j] - (factor * other[j]);
}

/// Gaussian elimination with partial pivoting. It makes `a` upper triangular, does the same row
/// operations to `b`, and flips `sign` with each swap. Returns `DenseJob::info` for each lane.
template <class Number>
auto eliminate(Group<Number> a, Group<Number> b, Number& sign, Lookahead& ahead) {
  const hn::ScalableTag<typename Number::Part> d;
  const std::int64_t n = a.rows;
  auto info = hn::Zero(d);
  for (std::int64_t k = 0; k < n; ++k) {
    auto greatest = a[k][k].size();
    auto chosen = hn::Set(d, k);
    for (std::int64_t i = k + 1; i < n; ++i) {
      const auto is_greater = hn::Gt(a[i][k].size(), greatest);
      greatest = hn::IfThenElse(is_greater, a[i][k].size(), greatest);
      chosen = hn::IfThenElse(is_greater, hn::Set(d, i), chosen);
    }
    for (std::int64_t i = k + 1; i < n; ++i) {
      ahead.step();
      const auto swaps = hn::Eq(chosen, hn::Set(d, i));
      swap_where(swaps, a[k] + k, a[i] + k, n - k);
      swap_where(swaps, b[k], b[i], b.cols);
    }
    sign = Number::choose(hn::Eq(chosen, hn::Set(d, k)), sign, Number::of(0) - sign);
    const auto is_zero = hn::Eq(greatest, hn::Zero(d));
    info = with_fault(info, is_zero, k);
    const auto pivot = Number::choose(is_zero, Number::of(1), a[k][k]).as_divisor();
    for (std::int64_t i = k + 1; i < n; ++i) {
      ahead.step();
      const Number factor = a[i][k] / pivot;
      subtract_row(a[i] + k + 1, factor, a[k] + k + 1, n - k - 1);
      subtract_row(b[i], factor, b[k], b.cols);
    }
  }
  return info;
}

/// Overwrites `b` with `inv(a) @ b`. Returns `info`, which is -1 where `a` is not finite.
template <class Number>
auto solve(Group<Number> a, Group<Number> b, Lookahead ahead) {
  const auto poison = poison_of(a);
  Number sign = Number::of(1);
  const auto info = eliminate(a, b, sign, ahead);
  for (std::int64_t i = a.rows - 1; i >= 0; --i) {
    const auto pivot = a[i][i].as_divisor();
    for (std::int64_t j = 0; j < b.cols; ++j) {
      ahead.step();
      Number rest = b[i][j];
      for (std::int64_t k = a.rows - 1; k > i; --k) rest = rest - (a[i][k] * b[k][j]);
      b[i][j] = rest / pivot;
    }
  }
  return hn::IfThenElse(hn::IsNaN(poison), Number::of(-1).re, info);
}

/// Writes pivots whose product is the determinant. The first carries the sign of the row swaps, and
/// is NaN if `a` is not finite.
template <class Number>
void find_pivots(Group<Number> a, Group<Number> out, Lookahead ahead) {
  Number sign = Number::of(1);
  sign.re = hn::Add(sign.re, poison_of(a));
  eliminate(a, {out.data, a.rows, 0}, sign, ahead);
  for (std::int64_t i = 0; i < a.rows; ++i) out.data[i] = i == 0 ? a[0][0] * sign : a[i][i];
}

/// Returns `info`. It needs no separate check for finite input, since any NaN or infinity in the
/// lower triangle reaches a pivot.
template <class Number>
auto cholesky(Group<Number> a, Group<Number> out, Lookahead ahead) {
  const hn::ScalableTag<typename Number::Part> d;
  auto info = hn::Zero(d);
  for (std::int64_t j = 0; j < a.rows; ++j) {
    Number root = Number::of(0);
    for (std::int64_t i = j; i < a.rows; ++i) {
      ahead.step();
      ahead.step();
      Number rest = a[i][j];
      for (std::int64_t k = 0; k < j; ++k) rest = rest - (out[i][k] * out[j][k].conjugate());
      if (i == j) {
        const auto is_good = hn::And(hn::Gt(rest.re, hn::Zero(d)), hn::IsFinite(rest.re));
        info = with_fault(info, hn::Not(is_good), j);
        root.re = hn::Sqrt(rest.re);
        out[j][j] = root;
      } else {
        out[i][j] = rest / root.re;
        out[j][i] = Number::of(0);
      }
    }
  }
  return info;
}

template <class V>
void store_info(V info, const Matrices& to, std::int64_t count) {
  const hn::DFromV<V> d;
  HWY_ALIGN hn::TFromV<V> lanes[hn::MaxLanes(d)];
  hn::Store(info, d, lanes);
  auto* const codes = reinterpret_cast<std::int32_t*>(to.data);
  for (std::int64_t i = 0; i < count; ++i)
    codes[i * to.batch_stride] = static_cast<std::int32_t>(lanes[i]);
}

/// Runs the job on the matrices from `begin` up to `end`, a group at a time. A `side` other than 0
/// is that of a square `a`, and lets the compiler unroll the loops over it.
template <class Number, std::int64_t side = 0>
void run_groups(const DenseJob& job, std::int64_t begin, std::int64_t end, std::byte* scratch,
                CopyKernel copy) {
  using T = Number::Part;
  constexpr std::int64_t lanes = hn::MaxLanes(hn::ScalableTag<T>());
  const Group<Number> a = {reinterpret_cast<Number*>(scratch), side > 0 ? side : job.a.rows,
                           side > 0 ? side : job.a.cols};
  const Group<Number> b = {a[a.rows], job.b.rows, job.b.cols};
  const Group<Number> out = {b[b.rows], side > 0 ? side : job.out.rows, job.out.cols};
  for (std::int64_t first = begin; first < end; first += lanes) {
    const std::int64_t count = std::min(lanes, end - first);
    // Stray bits in the idle lanes could be subnormal, which is slow.
    if (count < lanes) std::fill(a.data, out[out.rows], Number::of(1));
    const Lookahead ahead(job, first + count, std::min(lanes, job.batch - first - count));
    a.load(job.a.from(first), count, copy);
    if (job.routine == Routine::small_product) {
      b.load(job.b.from(first), count, copy);
      multiply(a, b, out, ahead);
    } else if constexpr (std::floating_point<T>) {
      if (job.routine == Routine::small_determinant) {
        find_pivots(a, out, ahead);
      } else if (job.routine == Routine::small_cholesky) {
        store_info(cholesky(a, out, ahead), job.info.from(first), count);
      } else {
        if (job.b.data != nullptr) {
          out.load(job.b.from(first), count, copy);
        } else {
          std::fill(out.data, out[out.rows], Number::of(0));
          for (std::int64_t i = 0; i < out.rows; ++i) out[i][i] = Number::of(1);
        }
        store_info(solve(a, out, ahead), job.info.from(first), count);
      }
    }
    out.store(job.out.from(first), count, copy);
  }
}

template <class Number>
HWY_FLATTEN void run_by_side(const DenseJob& job, std::int64_t begin, std::int64_t end,
                             std::byte* scratch, CopyKernel copy) {
  const bool is_square = job.a.rows == job.a.cols && job.out.rows == job.a.rows;
  // Unrolled versions are not worth their build time for the baseline's 16-byte vectors.
  if constexpr (sizeof(Number) > 16) {
    if (is_square && job.a.rows == 3) return run_groups<Number, 3>(job, begin, end, scratch, copy);
    if (is_square && job.a.rows == 4) return run_groups<Number, 4>(job, begin, end, scratch, copy);
  }
  run_groups<Number>(job, begin, end, scratch, copy);
}

constexpr SmallKernels all = [] {
  SmallKernels kernels = {};
  auto& of = kernels.by_dtype;
  of[index_of(int32)] = of[index_of(uint32)] = run_groups<Real<std::uint32_t>>;
  of[index_of(int64)] = of[index_of(uint64)] = run_groups<Real<std::uint64_t>>;
  of[index_of(float32)] = run_by_side<Real<float>>;
  of[index_of(float64)] = run_by_side<Real<double>>;
  of[index_of(complex64)] = run_groups<Complex<float>>;
  of[index_of(complex128)] = run_groups<Complex<double>>;
  return kernels;
}();

}  // namespace

void install_small(Kernels& kernels) { kernels.small = &all; }

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_small)
#endif
