// Chooses how to multiply: by the vendor's gemm, by ndfuse's own kernels, or as a fused sum. The
// choice does not depend on the number of threads.
#include "functions/linalg/multiply.hpp"

#include "ndfuse/evaluation.hpp"
#include "primitives/dense_gradients.hpp"

namespace ndfuse::linalg {
namespace {

/// `x` with its broadcast batch axes cut to length 1, so that a copy does not repeat matrices.
Array without_repeats(const Array& x) {
  if (x.ndim() == 2) return x;
  Layout distinct = layout_of(x);
  for (std::size_t axis = 0; axis + 2 < distinct.rank(); ++axis) {
    if (distinct.strides[axis] == 0) distinct.shape[axis] = 1;
  }
  return view_of(x, std::move(distinct));
}

/// The narrowest dtype with a kernel that gives the right result for `dtype`.
DType kernel_dtype(DType dtype, bool has_half_kernel) {
  // Bools are multiplied as floats, whose sum of zeros and ones cannot wrap around to 0.
  if (dtype == bool_ || (is_half(dtype) && !has_half_kernel)) return float32;
  return is_integer(dtype) && itemsize(dtype) < 4 ? int32 : dtype;
}

/// `out = a @ b` as a fused sum of products in `wide`. Batch axes of length 1 are dropped, so that
/// the extra axis of the sum stays within the limit on rank.
void multiply_fused(const Array& a, const Array& b, const Array& out, DType wide) {
  const Shape batch = batch_of(out);
  Dims dropped;
  for (const std::int64_t axis : axis_range(0, batch.size())) {
    if (batch[axis] == 1) dropped.push_back(axis);
  }
  const auto spread = [&](const Array& x, std::int64_t new_axis) {
    const Shape whole = joined(batch, {x.shape(-2), x.shape(-1)});
    return expand_dims(squeeze(broadcast_to(as_dtype(x, wide), whole), dropped), new_axis);
  };
  squeeze(out, dropped).assign(compound([&] {
    return summed_products(spread(a, -1), spread(b, -3), -2);
  }));
}

/// The greatest modulus of an integer array.
double reach_of(const Array& x) {
  const Array least = min(x);
  const Array greatest = max(x);
  eval(least, greatest);
  return std::max(-least.item().real(), greatest.item().real());
}

/// Whether to compute this integer product from int16 factors, which the CPU multiplies in pairs at
/// three times the speed or more. That is exact if the factors fit int16, and the sums either fit
/// int32 or would wrap in `dtype` anyway.
bool suits_pairs(const Array& a, const Array& b, DType dtype) {
  constexpr std::int64_t shortest_side = 64;
  if (!is_integer(dtype) || !capabilities(a).has_own_kernels ||
      std::min({a.shape(-2), a.shape(-1), b.shape(-1)}) < shortest_side) {
    return false;
  }
  if (itemsize(dtype) <= 2) return true;
  const double left = reach_of(a);
  const double right = reach_of(b);
  return std::max(left, right) < 0x1p15 &&
         (itemsize(dtype) == 4 || left * right * static_cast<double>(a.shape(-1)) < 0x1p31);
}

/// `x` as int16 in C order, with its rows padded with a zero to an even length.
Array paired(const Array& x) { return resized_rows(x, int16, round_up(x.shape(-1), 2)); }

void multiply_into(const Array& a, const Array& b, const Array& out) {
  constexpr std::int64_t most_small_work = 1024;
  constexpr std::int64_t long_dot = 4096;
  const std::int64_t m = a.shape(-2);
  const std::int64_t k = a.shape(-1);
  const std::int64_t n = b.shape(-1);
  const bool is_small = std::max({m, k, n}) <= ir::small_side && m * k * n <= most_small_work;
  const bool is_thin = m == 1 || n == 1;
  // A fused pass decodes a compressed operand as it goes, where a job needs a whole decoded copy.
  const bool suits_pass =
      is_thin && (a.kind() == ArrayKind::compressed || b.kind() == ArrayKind::compressed);
  const bool has_own_kernels = capabilities(out).has_own_kernels;
  if (is_small && has_own_kernels) {
    run({Routine::small_product}, {a, b, out});
  } else if (!suits_pass && suits_gemm(a, b) && (m * n > 1 || k < long_dot)) {
    run_gemm(scaled_job(Routine::gemm, out.dtype()), a, b, out);
  } else if (is_thin || !has_own_kernels) {
    multiply_fused(a, b, out, out.dtype());
  } else {
    run({Routine::own_product}, {a, b, out});
  }
}

/// The most of an operand that is widened at a time.
constexpr std::int64_t widened_bytes = std::int64_t{2} << 20U;

/// `a @ b`, of which one or both are half floats that the kernels need as `wide`. A product with a
/// vector widens in registers, and any other a block of rows of `a` or of columns of `b` at a time.
Array widened_product(const Array& a, const Array& b, const Shape& shape, DType dtype, DType wide) {
  const Array out = empty_on(a, shape, dtype);
  evaluated_data(a);
  evaluated_data(b);
  const std::int64_t m = a.shape(-2);
  const std::int64_t n = b.shape(-1);
  if (m == 1 || n == 1) {
    multiply_fused(a, b, out, wide);
    return out;
  }
  const auto fitting = [&](std::int64_t elements_of_each) {
    return std::max<std::int64_t>(widened_bytes / itemsize(wide) / elements_of_each, 16);
  };
  const std::int64_t cols = b.dtype() == wide ? n : std::min(fitting(b.size() / n), n);
  const std::int64_t rows =
      std::min(a.dtype() == wide ? m : fitting(a.size() / m), fitting(out.size() / m / n * cols));
  for (std::int64_t col = 0; col < n; col += cols) {
    const Array right = as_dtype(b(ellipsis, slice(col, col + cols)), wide);
    for (std::int64_t row = 0; row < m; row += rows) {
      const Array place = out(ellipsis, slice(row, row + rows), slice(col, col + cols));
      const Array block = empty_on(a, place.shape(), wide);
      multiply_into(as_dtype(a(ellipsis, slice(row, row + rows), slice()), wide), right, block);
      place.assign(block);
    }
  }
  return out;
}

Array product_of(const Array& a, const Array& b) {
  const DType dtype = result_type(a.dtype(), b.dtype());
  const Shape shape =
      joined(broadcast("matmul", batch_of(a), batch_of(b)), {a.shape(-2), b.shape(-1)});
  if (a.size() == 0 || b.size() == 0) return zeros(shape, {.dtype = dtype, .device = a.device()});
  const Array left = without_repeats(a);
  const Array right = without_repeats(b);
  const bool in_pairs = suits_pairs(left, right, dtype);
  const DType wide =
      in_pairs ? int32 : kernel_dtype(dtype, capabilities(a).has_half_gemm && uses_helpers());
  const auto is_large_half = [&](const Array& x) {
    return is_half(x.dtype()) && x.size() * itemsize(wide) > widened_bytes;
  };
  if (capabilities(a).has_own_kernels && (is_large_half(left) || is_large_half(right)))
    return widened_product(left, right, shape, dtype, wide);
  const Array out = empty_on(a, shape, wide);
  if (in_pairs) run({Routine::own_product}, {paired(left), paired(right.mT()).mT(), out});
  else multiply_into(as_dtype(left, out.dtype()), as_dtype(right, out.dtype()), out);
  Array result = as_dtype(out, dtype);
  evaluated_data(result);
  return result;
}

}  // namespace

Array multiplied(const Array& a, const Array& b) {
  if (!is_traced(a) && !is_traced(b)) return product_of(a, b);
  return autodiff::with_rule(
      {a, b}, [&] { return product_of(autodiff::original_of(a), autodiff::original_of(b)); },
      [&](const Array& /*result*/) { return autodiff::product_rule(a, b); });
}

Array summed_products(const Array& a, const Array& b, const Axes& axes) {
  const DType dtype = a.dtype();
  const DType wide = is_half(dtype) ? float32 : dtype;
  return as_dtype(sum(as_dtype(a, wide) * as_dtype(b, wide), {axes, wide}), dtype);
}

bool suits_gemm(const Stack& a, const Stack& b) {
  if (!is_inexact(a.array.dtype()) || !uses_helpers()) return false;
  // ndfuse's own kernel packs from any strides, and so needs no copy.
  if (capabilities(a.array).has_own_kernels)
    return a.first().suits_blas() && b.first().suits_blas();
  return std::max({a.first().rows, a.first().cols, b.first().cols}) <= ir::largest_int;
}

void run_gemm(const DenseJob& job, const Stack& a, const Stack& b, const Array& out) {
  // gemm writes a column-major `out`, so a row-major one gets the transposed product. A contiguous
  // vector is in both orders, and is then passed as a column, like the result of gemv.
  const ir::Matrices first = Stack(out).first();
  if (first.is_column_major() && (first.rows > 1 || !first.transposed().is_column_major()))
    run(job, {a.for_blas(), b.for_blas(), out});
  else run(job, {b.transposed().for_blas(), a.transposed().for_blas(), out.mT()});
}

}  // namespace ndfuse::linalg
