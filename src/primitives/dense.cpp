// Cuts stacks of any batch shape into jobs that have one batch axis, and launches those.
#include "primitives/dense.hpp"

#include <algorithm>

#include "graph/bounds.hpp"

namespace ndfuse::linalg {
namespace {

using ir::Matrices;

/// If the whole batch shares one `a`, and the other matrices lie side by side, treats those as one
/// wide matrix. A batch of products with vectors so becomes one product with a matrix.
void widen(DenseJob& job) {
  const bool by_columns = job.routine == Routine::gemm || job.routine == Routine::lu_solve ||
                          job.routine == Routine::ldl_solve ||
                          (job.routine == Routine::trsm && job.side == Side::Left);
  if (!by_columns || job.batch == 1 || job.a.batch_stride != 0) return;
  const auto widened = [&](Matrices x) -> std::optional<Matrices> {
    if (x.cols == 1) x.col_stride = x.batch_stride;
    if (x.batch_stride != x.cols * x.col_stride) return {};
    x.cols *= job.batch;
    return x.is_column_major() && x.suits_blas() ? std::optional(x) : none;
  };
  const std::optional<Matrices> out = widened(job.out);
  const std::optional<Matrices> b = job.routine == Routine::gemm ? widened(job.b) : job.b;
  if (!out || !b) return;
  job.out = *out;
  job.b = *b;
  job.batch = 1;
}

std::optional<Fault> first_fault(const Array& info) {
  const Array on_host = on_device(info, {});
  const auto* const codes = reinterpret_cast<const std::int32_t*>(evaluated_data(on_host));
  const auto* const found =
      std::find_if(codes, codes + info.size(), [](std::int32_t code) { return code != 0; });
  return found == codes + info.size() ? none : std::optional(Fault{found - codes, *found});
}

/// A vector is a row if it `is_left`, and otherwise a column.
Matrices matrix_of(const Array& x, bool is_left) {
  const Layout& layout = layout_of(x);
  const Matrices first = {.item = itemsize(storage_of(x).dtype),
                          .rows = layout.shape[0],
                          .cols = layout.rank() == 2 ? layout.shape[1] : 1,
                          .row_stride = layout.strides[0],
                          .col_stride = layout.rank() == 2 ? layout.strides[1] : 1};
  return layout.rank() == 1 && is_left ? first.transposed() : first;
}

}  // namespace

bool SmallProduct::takes(const Array& a, const Array& b) {
  using Job = ir::SmallProductJob;
  const DType dtype = storage_of(a).dtype;
  const auto suits = [&](const Array& x) {
    const Layout& layout = layout_of(x);
    return storage_of(x).dtype == dtype && storage_of(x).is_plain() && layout.rank() > 0 &&
           layout.rank() <= 2 && layout.size() > 0 && layout.size() <= Job::most_multiplications;
  };
  if ((dtype != float32 && dtype != float64) || !suits(a) || !suits(b) ||
      !devices::capabilities_of(storage_of(a).device).has_own_kernels)
    return false;
  const std::int64_t depth = layout_of(a).shape.back();
  const std::int64_t cols = layout_of(b).rank() == 2 ? layout_of(b).shape[1] : 1;
  const std::int64_t work = layout_of(a).size() * cols;
  return depth == layout_of(b).shape[0] && work <= Job::most_multiplications &&
         depth <= (work == depth ? Job::longest_dot : Job::deepest);
}

Array SmallProduct::result(const Array& a, const Array& b) const {
  Shape shape;
  if (layout_of(a).rank() == 2) shape.push_back(layout_of(a).shape[0]);
  if (layout_of(b).rank() == 2) shape.push_back(layout_of(b).shape[1]);
  return dense_on(a, shape, storage_of(a).dtype);
}

ir::SmallProductJob SmallProduct::job(JobOperands& bind, Region out, const Array& a,
                                      const Array& b) const {
  ir::SmallProductJob job = {storage_of(a).dtype, matrix_of(a, true), matrix_of(b, false), out};
  job.a.data = bind.as_is(a).data;
  job.b.data = bind.as_is(b).data;
  return job;
}

Shape batch_of(const Array& x) { return std::span(x.shape().data(), x.shape().size() - 2); }

Shape joined(Shape batch, const Shape& last) {
  for (const std::int64_t extent : last) batch.push_back(extent);
  return batch;
}

Array empty_columns(const Array& beside, const Shape& batch, std::int64_t rows, std::int64_t cols,
                    DType dtype) {
  return empty_on(beside, joined(batch, {cols, rows}), dtype).mT();
}

Array column_copy(Array x, DType dtype, const std::optional<Shape>& batch) {
  Array columns = empty_columns(x, batch.value_or(batch_of(x)), x.shape(-2), x.shape(-1), dtype);
  columns.assign(std::move(x));
  return columns;
}

Matrices Stack::first() const {
  const Layout& layout = layout_of(array);
  const std::size_t last = layout.rank() - 1;
  return {.item = itemsize(array.dtype()),
          .rows = layout.shape[last - 1],
          .cols = layout.shape[last],
          .row_stride = layout.strides[last - 1],
          .col_stride = layout.strides[last],
          .conjugated = conjugated};
}

Stack Stack::with(Transpose trans) const {
  if (trans == Transpose::NoTrans) return *this;
  return {array.mT(), conjugated != (trans == Transpose::ConjTrans)};
}

Stack Stack::for_blas() const { return first().suits_blas() ? *this : column_major(); }

Stack Stack::column_major() const {
  const bool suits = !conjugated && first().is_column_major() && first().suits_blas();
  return suits ? *this : column_copy(values(), array.dtype());
}

std::optional<Fault> Dense::run(const Stacks& stacks) const {
  const Array& out = stacks.out;
  if (out.size() == 0) return {};
  DenseJob job = options;
  job.dtype = out.dtype();
  JobOperands bind(out.device());
  Dims extents = batch_of(out);
  const Array info = job.about().sets_info && stacks.info.size() == 0
                         ? empty_on(out, joined(extents, {1, 1}), int32)
                         : stacks.info;

  // In the order of `DenseJob::operands`. `strides` will hold each one's strides on the batch axes.
  const std::array<Stack, 7> given = {stacks.a,    stacks.b,     out, stacks.values,
                                      stacks.left, stacks.right, info};
  std::array<Strides, given.size()> strides;
  std::array<Strides*, given.size()> all_strides = {};
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Array& x = given[i].array;
    all_strides[i] = &(strides[i] = Strides::filled(extents.size(), 0));
    if (x.size() == 0) continue;
    Matrices& operand = *job.operands()[i] = given[i].first();
    if (!job.is_own() && !operand.suits_blas())
      fail<ShapeError>(job.about().name, ": shape ", x.shape(), " is past BLAS's 32-bit integers");
    const Region region = bind.as_is(x);
    operand.data = region.data;
    operand.memory = region.memory;
    if (extents.empty()) continue;
    strides[i] = broadcast_strides(layout_of(x), joined(extents, {operand.rows, operand.cols}));
    strides[i].pop_back();
    strides[i].pop_back();
  }
  if (job.in_place) bind.update(out);

  // A job has one batch axis, which is the longest. There is a job for each index of the others.
  collapse(extents, all_strides);
  const std::size_t longest = std::ranges::max_element(extents) - extents.begin();
  if (!extents.empty()) {
    job.batch = std::exchange(extents[longest], 1);
    for (std::size_t i = 0; i < given.size(); ++i)
      job.operands()[i]->batch_stride = strides[i][longest];
  }
  widen(job);
  // LAPACK may have overwritten its input when it meets a limit, so room is made beforehand.
  const bool is_repeatable = job.is_blas() || job.is_own();
  if (!is_repeatable) graph::make_room(out.device());
  // Once one job has written in place, the rest cannot be cancelled.
  std::optional<Uninterrupted> whole_write;
  for (std::int64_t place = 0; place < product(extents); ++place) {
    DenseJob part = job;
    std::int64_t rest = place;
    for (std::size_t axis = extents.size(); axis-- > 0; rest /= extents[axis]) {
      for (std::size_t i = 0; i < given.size(); ++i)
        part.operands()[i]->data +=
            rest % extents[axis] * strides[i][axis] * job.operands()[i]->item;
    }
    is_repeatable ? bind.launch(part) : bind.launch_once(part);
    if (job.in_place && !whole_write) whole_write.emplace();
  }
  return job.about().sets_info ? first_fault(info) : none;
}

}  // namespace ndfuse::linalg
