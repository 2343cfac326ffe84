// The `run_small` of the primitives that compute and write. They call the very kernels that a pass
// would, so the bits are the same. `invoke` has already seen that each operand `is_at_hand`.
#include <cstring>

#include "graph/bounds.hpp"
#include "graph/write.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/reduce.hpp"
#include "primitives/write.hpp"

namespace ndfuse {
namespace {

using ir::Sweep;

/// A write has nothing to fuse with, so it is swept at larger sizes than an op is.
bool is_short_write(const Array& destination) {
  const Layout& layout = layout_of(destination);
  const DType dtype = storage_of(destination).dtype;
  return layout.rank() <= Sweep::most_axes &&
         (is_short(layout.size(), dtype) ||
          layout.size() * itemsize(dtype) <= tuning.swept_bytes());
}

void add_to(Sweep& sweep, const Array& x) {
  sweep.add(stored_data(x), storage_of(x).dtype, layout_of(x).shape, layout_of(x).strides);
}

void prepare_write(const Array& x) {
  if (!graph::is_free_to_write(storage_of(x))) graph::prepare_write(storage_of(x), layout_of(x));
  if (layout_of(x).size() > tuning.eager_bytes) announce_long_work();
}

Array new_dense(const Shape& shape, std::int64_t size, DType dtype) {
  return make_dense_array(graph::allocate({}, dtype, size), shape);
}

/// A result whose axes lie in memory in the order of the operands', as a recorded op's would.
Array new_result(const Shape& shape, DType dtype, std::span<const Operand> operands) {
  const auto is_in_c_order = [](const Operand& x) {
    return x.array() == nullptr || descends(layout_of(*x.array()).strides);
  };
  if (std::ranges::all_of(operands, is_in_c_order)) return new_dense(shape, product(shape), dtype);
  std::array<Strides, 3> strides;
  std::array<const Strides*, 3> voters = {};
  std::size_t votes = 0;
  for (const Operand& x : operands) {
    if (x.array() == nullptr) continue;
    voters[votes] = &(strides[votes] = broadcast_strides(layout_of(*x.array()), shape));
    ++votes;
  }
  const Dims order = memory_order(shape, std::span(voters).first(votes));
  return invoke(Empty{{}, dtype, {shape, dense_strides(shape, order)}});
}

/// The plain numbers among `operands`, as the op takes them.
std::array<Cell, 3> cells_of(const Elementwise& op, std::span<const Operand> operands) {
  std::array<Cell, 3> cells;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].array() != nullptr) continue;
    cells[i] = ops::to_cell(op.name, operands[i].scalar(), ops::dtype_at(op.op, op.dtype, i));
  }
  return cells;
}

void sweep_into(const Array& out, const Elementwise& op, std::span<const Operand> operands,
                const std::array<Cell, 3>& cells) {
  Sweep sweep(layout_of(out).shape);
  sweep.op = op.op;
  sweep.dtype = op.dtype;
  add_to(sweep, out);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (const Array* x = operands[i].array()) add_to(sweep, *x);
    else sweep.add(cells[i].bytes, ops::dtype_at(op.op, op.dtype, i));
  }
  devices::cpu_backend().sweep(sweep);
}

void copy_into(const Array& out, const Array& x) {
  Sweep sweep(layout_of(out).shape);
  add_to(sweep, out);
  add_to(sweep, x);
  devices::cpu_backend().sweep(sweep);
}

/// For each op and dtype, whether the op has a kernel that takes that very dtype.
constexpr auto takes_as_it_is = [] {
  std::array<std::array<bool, dtype_count>, ops::op_count> table = {};
  for (const ops::Row& row : ops::table) {
    for (std::size_t index = 0; index < dtype_count; ++index) {
      const auto dtype = static_cast<DType>(index);
      table[static_cast<std::size_t>(row.info.op)][index] =
          ops::operand_dtype(row.info.op, dtype) == dtype && !ops::widens(row.info.op, dtype);
    }
  }
  return table;
}();

/// The stride with which `axes` of `layout` step evenly, if they do.
std::optional<std::int64_t> even_stride(const Layout& layout, const Dims& axes) {
  for (std::size_t i = 1; i < axes.size(); ++i) {
    if (layout.strides[axes[i - 1]] != layout.strides[axes[i]] * layout.shape[axes[i]]) return {};
  }
  return axes.empty() ? 1 : layout.strides[axes.back()];
}

/// Reduces a copy of `x`, which has the axes `down` as its rows and `across` as its columns.
[[gnu::noinline]] bool reduce_copy(ir::MatrixReduction matrix, const Array& x, Dims down,
                                   const Dims& across) {
  for (const std::int64_t axis : across) down.push_back(axis);
  if (down.size() > Sweep::most_axes) return false;
  alignas(cache_line) std::byte copy[ir::MatrixReduction::most_bytes];
  const Shape shape = select(layout_of(x).shape, down);
  Sweep sweep(shape);
  sweep.add(copy, matrix.dtype, shape, dense_strides(shape));
  sweep.add(matrix.in, matrix.dtype, shape, select(layout_of(x).strides, down));
  devices::cpu_backend().sweep(sweep);
  matrix.in = copy;
  matrix.row_stride = matrix.cols * itemsize(matrix.dtype);
  return devices::cpu_backend().reduce(matrix);
}

/// An extreme of all the bools of `x`, or its position. The first that is true or false settles it.
bool find_extreme_bool(ops::Reduction reduction, const Array& x, std::byte* out) {
  const bool wanted = reduction == ops::Reduction::max || reduction == ops::Reduction::argmax;
  const std::int64_t size = layout_of(x).size();
  const std::int64_t searched = size <= tuning.swept_bytes() ? size : tuning.eager_bytes;
  const std::byte* const data = stored_data(x);
  const auto* const found =
      static_cast<const std::byte*>(std::memchr(data, wanted ? 1 : 0, searched));
  if (found == nullptr && searched < size) return false;
  const std::int64_t position = found != nullptr ? found - data : 0;
  if (ops::gives_position(reduction)) std::memcpy(out, &position, sizeof position);
  else *out = data[position];
  return true;
}

/// An extreme of all of `x`, or its position. The order of the comparisons does not matter, so one
/// call of the kernel for rows gives what a pass would.
[[gnu::noinline]] std::optional<Array> whole_extreme(const Reduce& reduce, const Array& x) {
  const Layout& layout = layout_of(x);
  const DType dtype = storage_of(x).dtype;
  const ops::Reduction reduction = reduce.reduction;
  if (reduction == ops::Reduction::sum || reduction == ops::Reduction::prod || reduce.keepdims ||
      reduce.axes.size() != layout.rank() || !is_contiguous(layout) || is_complex(dtype) ||
      (dtype != bool_ && layout.size() * itemsize(dtype) > tuning.swept_bytes()))
    return {};
  Array result = new_dense({}, 1, reduce.result_dtype(x));
  std::byte* const out = storage_of(result).data;
  if (dtype == bool_
          ? !find_extreme_bool(reduction, x, out)
          : !devices::cpu_backend().reduce({reduction, dtype, ir::ReducedAxes::Style::rows, 1,
                                            layout.size(), 0, stored_data(x), out}))
    return {};
  // The order does decide between 0 and -0.
  if (is_real_float(storage_of(result).dtype) && ops::to_scalar(out, dtype).real() == 0) return {};
  return result;
}

}  // namespace

bool may_overlap(const Array& a, const Array& b) {
  if (&storage_of(a) != &storage_of(b) &&
      !(storage_of(a).may_have_alias() && storage_of(b).may_have_alias()))
    return false;
  const auto footprint = [](const Array& x) {
    return Footprint(stored_data(x), layout_of(x).shape, layout_of(x).strides, storage_of(x).dtype);
  };
  return footprint(a).may_overlap(footprint(b));
}

[[gnu::flatten]] std::optional<Array> call_kernel(Op op, std::span<const Operand> operands) {
  const Array* const last = operands.back().array();
  if (last == nullptr) return {};
  const DType dtype = storage_of(*last).dtype;
  const Shape& shape = layout_of(*last).shape;
  const std::int64_t size = product(shape);
  if (!is_short(size, dtype) || !takes_as_it_is[static_cast<std::size_t>(op)][index_of(dtype)] ||
      is_watched())
    return {};
  std::array<const std::byte*, 3> data = {};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array* x = operands[i].array();
    if (x == nullptr || storage_of(*x).dtype != ops::dtype_at(op, dtype, i) || !is_at_hand(*x) ||
        (x != last && layout_of(*x).shape != shape) || !is_contiguous(layout_of(*x)))
      return {};
    data[i] = stored_data(*x);
  }
  Array result = new_dense(shape, size, ops::result_dtype(op, dtype));
  devices::cpu_backend().kernels->op(dtype == bool_ ? ops::on_bools(op) : op, dtype)(
      storage_of(result).data, data[0], data[1], data[2], size);
  return result;
}

std::optional<Array> Elementwise::run_small(std::span<const Operand> operands) const {
  const Shape* shape = nullptr;
  Shape common;
  for (const Operand& operand : operands) {
    if (operand.array() == nullptr) continue;
    const Shape& own = layout_of(*operand.array()).shape;
    if (own.size() > Sweep::most_axes || !is_short(product(own), dtype)) return {};
    if (shape == nullptr) shape = &own;
    else if (own != *shape) shape = &(common = broadcast(name, *shape, own));
  }
  if (shape == nullptr || product(*shape) == 0 || !is_short(product(*shape), dtype)) return {};
  const std::array<Cell, 3> cells = cells_of(*this, operands);
  Array result = new_result(*shape, ops::result_dtype(op, dtype), operands);
  sweep_into(result, *this, operands, cells);
  return result;
}

bool Elementwise::update_small(std::span<const Operand> operands) const {
  constexpr int dearest_long = 6;
  const Array& x = *operands[0].array();
  const Array* const other = operands[1].array();
  const std::int64_t size = layout_of(x).size();
  if (size == 0 || !is_short_write(x) ||
      (ops::row(op).cost > dearest_long && !is_short(size, dtype)) ||
      (other != nullptr && may_overlap(x, *other)))
    return false;
  const std::array<Cell, 3> cells = cells_of(*this, operands);
  prepare_write(x);
  sweep_into(x, *this, operands, cells);
  return true;
}

std::optional<Array> Cast::run_small(const Array& x) const {
  const Layout& layout = layout_of(x);
  const std::int64_t count = layout.size();
  const DType own = storage_of(x).dtype;
  // Programs copy an array in order to write to it, so a plain copy would seldom fuse either.
  const bool is_short_copy = dtype == own && is_contiguous(layout) && is_short_write(x);
  if (count == 0 || !(is_short_copy || (is_short(count, dtype) && is_short(count, own)))) return {};
  if (order != Order::f && is_contiguous(layout)) {
    Array result = new_dense(layout.shape, count, dtype);
    std::byte* const out = storage_of(result).data;
    if (dtype == own) std::memcpy(out, stored_data(x), count * itemsize(dtype));
    else
      devices::cpu_backend().kernels->cast(dtype, own)(out, stored_data(x), nullptr, nullptr,
                                                       count);
    return result;
  }
  if (layout.rank() > Sweep::most_axes) return {};
  Array result = order
                     ? invoke(Empty{{}, dtype, {layout.shape, dense_strides(layout.shape, *order)}})
                     : new_result(layout.shape, dtype, std::array{Operand(x)});
  copy_into(result, x);
  return result;
}

std::optional<Array> Reduce::run_small(const Array& x) const {
  const Layout& layout = layout_of(x);
  const DType dtype = storage_of(x).dtype;
  if (!is_short(layout.size(), dtype) ||
      layout.size() * itemsize(dtype) > ir::MatrixReduction::most_bytes)
    return whole_extreme(*this, x);
  Loop loop = loop_over(layout);
  if (!loop.order.is_resident()) return layout.size() > 0 ? whole_extreme(*this, x) : std::nullopt;
  const bool by_rows = loop.order.style == ir::ReducedAxes::Style::rows;
  const Dims& down = by_rows ? loop.kept : loop.reduced;
  const Dims& across = by_rows ? loop.reduced : loop.kept;
  const std::int64_t length = product(loop.order.extents);
  const std::int64_t results = loop.result.size();
  Array result = invoke(Empty{{}, result_dtype(x), std::move(loop.result)});
  const std::optional<std::int64_t> row_stride = even_stride(layout, down);
  const ir::MatrixReduction matrix = {reduction,
                                      dtype,
                                      loop.order.style,
                                      by_rows ? results : length,
                                      by_rows ? length : results,
                                      row_stride.value_or(0) * itemsize(dtype),
                                      stored_data(x),
                                      storage_of(result).data};
  const bool is_done = row_stride && even_stride(layout, across) == 1
                           ? devices::cpu_backend().reduce(matrix)
                           : reduce_copy(matrix, x, down, across);
  return is_done ? std::optional(std::move(result)) : std::nullopt;
}

std::optional<std::int64_t> count_small(const Array& x) {
  const std::int64_t size = layout_of(x).size();
  const DType dtype = storage_of(x).dtype;
  if (!may_run_small(x) || size * itemsize(dtype) > tuning.swept_bytes() ||
      !is_contiguous(layout_of(x)))
    return {};
  constexpr std::int64_t piece = 4096;
  const std::byte* const data = stored_data(x);
  alignas(cache_line) std::byte truths[piece];
  std::int64_t total = 0;
  for (std::int64_t first = 0; first < size; first += piece) {
    const std::int64_t count = std::min(piece, size - first);
    const std::byte* in = data + (first * itemsize(dtype));
    if (dtype != bool_)
      devices::cpu_backend().kernels->cast(bool_, dtype)(truths, std::exchange(in, truths), nullptr,
                                                         nullptr, count);
    std::int64_t part = 0;
    if (!devices::cpu_backend().reduce({ops::Reduction::sum, bool_, ir::ReducedAxes::Style::rows, 1,
                                        count, count, const_cast<std::byte*>(in),
                                        reinterpret_cast<std::byte*>(&part)}))
      return {};
    total += part;
  }
  return total;
}

bool Write::run_small(const Array& destination, const Array& value) const {
  const Layout& layout = layout_of(destination);
  if (!is_short_write(destination) || layout_of(value).rank() > layout.rank()) return false;
  std::optional<Array> apart;
  if (may_overlap(destination, value)) {
    apart = Cast{storage_of(value).dtype, {}}.run_small(value);
    if (!apart) return false;
  }
  prepare_write(destination);
  copy_into(destination, apart ? *apart : value);
  return true;
}

bool Fill::run_small(const Array& destination) const {
  if (!is_short_write(destination)) return false;
  prepare_write(destination);
  Sweep sweep(layout_of(destination).shape);
  add_to(sweep, destination);
  sweep.add(value.bytes, storage_of(destination).dtype);
  devices::cpu_backend().sweep(sweep);
  return true;
}

graph::Handle record_or_run(DType dtype, std::unique_ptr<graph::Node> node) {
  const auto has_pending = [&] {
    return std::ranges::any_of(node->inputs(), &graph::Input::is_pending);
  };
  // Where each launch is dear, even the smallest ops are worth fusing.
  if (!graph::is_short(*node) || devices::capabilities_of(node->device).is_asynchronous)
    return graph::record(dtype, std::move(node));
  const std::int64_t count = product(node->extents) * product(node->reduced.extents);
  // A loop that no sweep has taken, and that is not very short, may yet fuse with what follows.
  const bool is_worth_recording =
      count > tuning.eager_elements && (!has_pending() || !is_short(count, dtype));
  if (!is_worth_recording) graph::settle_short_operands(*node);
  if (is_worth_recording || has_pending()) return graph::record(dtype, std::move(node));
  graph::Handle storage = graph::allocate(node->device, dtype, product(node->extents));
  graph::run_at_once(*node, {*storage, 0, dense_strides(node->extents)});
  return storage;
}

}  // namespace ndfuse
