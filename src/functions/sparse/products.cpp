// `matmul` with a sparse operand, and `kron`. A product invokes a sparse primitive where the device
// has a suitable kernel, and is otherwise composed of gathers and sums.
#include "functions/linalg/stacks.hpp"
#include "functions/sparse/assembly.hpp"
#include "functions/sparse/gradients.hpp"
#include "functions/sparse/selection.hpp"

namespace ndfuse::sparse {
namespace {

DType kernel_dtype(DType dtype) { return is_inexact(dtype) ? working_dtype(dtype) : int64; }

void require_fit(const Shape& first, const Shape& second) {
  if (first.empty() || second.empty() || first.size() > 2 || second.size() > 2 ||
      first.back() != second[0])
    fail<ShapeError>("matmul: shapes ", first, " and ", second,
                     " do not fit as matrices or vectors");
}

/// `given`, or a copy if it is not contiguous and aligned as its device's sparse products need.
Array aligned(const Array& given) {
  const Array x = dense(given);
  return reinterpret_cast<std::uintptr_t>(evaluated_data(x)) % capabilities(x).sparse_alignment == 0
             ? x
             : copy(x);
}

Array dense_product(const SparseArray& given, const Array& b) {
  const DType dtype = result_type(given.dtype(), b.dtype());
  Shape shape = b.shape();
  shape[0] = given.shape(0);
  if (given.nnz() == 0 || b.size() == 0) return zeros(shape, {dtype, b.device()});
  const Array x = aligned(as_dtype(b, kernel_dtype(dtype)));
  if (!capabilities(b).has_own_kernels && (!is_inexact(dtype) || !linalg::uses_helpers())) {
    const Array factors = x.ndim() == 1 ? given.data() : given.data()(slice(), newaxis);
    return as_dtype(
        summed_at(shape[0], given.row(), as_dtype(factors, x.dtype()) * gathered(x, given.col())),
        dtype);
  }
  const SparseArray rows = sorted_by(given, false);
  const StoredCsr a = stored_csr(pattern_of(rows), aligned(as_dtype(rows.data(), x.dtype())));
  return as_dtype(invoke(SparseProduct{}, a, x), dtype);
}

Array times_dense(const SparseArray& a, const Array& b) {
  using autodiff::Saved;
  return autodiff::with_rule(
      {a.data(), b}, [&] { return dense_product(a, b); },
      [&](const Array& /*result*/) {
        return [outline = outline_of(a), data = Saved(a.data()),
                right = Saved(b)](autodiff::Backward& step) {
          const Array g = step.cotangent();
          if (step.wants(0)) step.give(0, outer_on_pattern(outline, g, *right));
          if (step.wants(1))
            step.give(1, matmul(outline.T().with_data(linalg::conjugate(*data)), g));
        };
      });
}

/// `a @ b` for CSR arrays on any device. It lists every term, and then adds up those at one place,
/// so it needs memory for them all.
SparseArray by_terms(const SparseArray& a, const SparseArray& b) {
  const Runs terms(pattern_of(b), a.col());
  return assembled(
      {a.shape(0), b.shape(1)}, {gathered(a.row(), terms.run), gathered(b.col(), terms.source)},
      gathered(a.data(), terms.run) * gathered(b.data(), terms.source), SparseFormat::csr);
}

/// `a @ b` for CSR arrays on the host. One job counts each row's entries, and a second fills them.
SparseArray by_rows(const SparseArray& a, const SparseArray& b) {
  DType index = result_type(pattern_of(a).minor().dtype(), pattern_of(b).minor().dtype());
  const auto stored = [&](const SparseArray& x) {
    return stored_csr(pattern_of(x), x.data(), index);
  };
  const Array lengths = invoke(SparseMatmulCount{}, stored(a), stored(b));
  const Array starts = starts_of(lengths);
  const auto count = starts(-1).item<std::int64_t>();
  if (count > ir::largest_int) index = int64;
  const StoredCsr c = {b.shape(1), as_dtype(starts, index), empty_on(starts, {count}, index),
                       empty_on(starts, {count}, a.dtype())};
  invoke(SparseMatmul{}, stored(a), stored(b), c);
  return SparseAccess::make(Pattern::of_starts(c.cols, c.starts, c.indices), c.values, false,
                            false);
}

}  // namespace

Array matmul(const SparseArray& x1, const Array& x2) {
  return invoke("matmul", {x1.data(), x2}, [&] {
    require_fit(x1.shape(), x2.shape());
    return times_dense(x1, x2);
  });
}

Array matmul(const Array& x1, const SparseArray& x2) {
  return invoke("matmul", {x1, x2.data()}, [&]() -> Array {
    require_fit(x1.shape(), x2.shape());
    return times_dense(x2.T(), x1.T()).T();
  });
}

SparseArray matmul(const SparseArray& x1, const SparseArray& x2) {
  const ApiCall call("matmul", x1.data(), x2.data());
  require_on("matmul", x2.data(), x1.device());
  require_fit(x1.shape(), x2.shape());
  if (x1.format() == SparseFormat::csc) return matmul(x2.T().tocsr(), x1.T()).T();
  const DType dtype = result_type(x1.dtype(), x2.dtype());
  const auto prepared = [&](const SparseArray& x) {
    const SparseArray rows = x.tocsr();
    return rows.with_data(as_dtype(rows.data(), kernel_dtype(dtype)));
  };
  // The kernel needs scratch for each column of `x2`, which is too dear if `x2` has far fewer
  // entries than columns. It also has no gradient.
  const bool suits_kernel = capabilities(x1.data()).has_own_kernels && x1.nnz() > 0 &&
                            x2.nnz() > 0 && x2.shape(1) <= 64 * x2.nnz() && !is_traced(x1.data()) &&
                            !is_traced(x2.data());
  const SparseArray product = (suits_kernel ? by_rows : by_terms)(prepared(x1), prepared(x2));
  return product.with_data(as_dtype(product.data(), dtype));
}

SparseArray kron(const SparseArray& a, const SparseArray& b) {
  const ApiCall call("kron", a.data(), b.data());
  require_on("kron", b.data(), a.device());
  const Shape shape = {checked_size("kron", {a.shape(0), b.shape(0)}, bool_),
                       checked_size("kron", {a.shape(1), b.shape(1)}, bool_)};
  const auto spread = [](const Array& outer, std::int64_t length, const Array& inner) {
    return flattened(
        compound([&] { return (as_dtype(outer, int64)(slice(), newaxis) * length) + inner; }));
  };
  return assembled(shape,
                   {spread(a.row(), b.shape(0), b.row()), spread(a.col(), b.shape(1), b.col())},
                   flattened(a.data()(slice(), newaxis) * b.data()), a.format());
}

}  // namespace ndfuse::sparse
