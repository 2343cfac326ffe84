// Each primitive's `run_small`. These call the very kernels that a pass would, so the bits are the
// same. `invoke` has already seen that each operand `is_run`.
#include <cstring>

#include "core/tuning.hpp"
#include "graph/write.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/reduce.hpp"
#include "primitives/write.hpp"

namespace ndfuse {
namespace {

bool is_short(std::int64_t count, DType dtype) {
  return count <= tuning.eager_elements || count <= tuning.eager_bytes / itemsize(dtype);
}

/// Whether a run has no gaps. Only one of rank 1 can have any.
bool is_adjacent(const Layout& run) { return run.rank() != 1 || run.strides[0] == 1; }

std::byte* stored_data(const Array& x) {
  graph::require_intact(storage_of(x));
  return storage_of(x).address(layout_of(x).offset);
}

Array dense_like(const Layout& layout, DType dtype) {
  return invoke(Empty{{}, dtype, {layout.shape, dense_strides(layout.shape)}});
}

/// Room for a piece of an operand or result of any dtype.
struct Piece {
  static constexpr std::int64_t length = 512;

  /// Copies in `count` elements of `item` bytes that are `step` elements apart. The loop is
  /// compiled for each of the five sizes of element.
  void gather(const std::byte* from, std::int64_t step, std::int64_t item, std::int64_t count) {
    for_each_value<int, 5>([&](auto tag) {
      constexpr std::int64_t size = std::int64_t{1} << decltype(tag)::value;
      if (size != item) return;
      const auto copy = [&](auto stride) {
        for (std::int64_t i = 0; i < count; ++i)
          std::memcpy(bytes + (i * size), from + (i * stride * size), size);
      };
      if (step == 0) copy(std::integral_constant<int, 0>());
      else copy(step);
    });
  }

  alignas(64) std::byte bytes[length * sizeof(Cell)];
};

/// Gives an operand a piece at a time, as adjacent elements of the dtype that the kernel takes.
class Feed {
 public:
  Feed() {}  // NOLINT(*-member-init, *-use-equals-default): the pieces are filled before use

  /// `step` is the operand's stride, and is 0 for a scalar. The elements are cast through `dtypes`:
  /// their own, the op's, and the kernel's, which is float32 if the op widens half floats.
  void start(const std::byte* data, std::int64_t step, std::array<DType, 3> dtypes) {
    data_ = data;
    step_ = step;
    dtypes_ = dtypes;
  }

  /// Elements `first` to `first + count`, valid until the next call. Null if it was never started.
  const std::byte* piece(std::int64_t first, std::int64_t count, const ops::KernelTable& kernels) {
    if (data_ == nullptr || (step_ == 0 && first > 0)) return last_;
    const std::int64_t item = itemsize(dtypes_[0]);
    last_ = data_ + (first * step_ * item);
    if (step_ != 1) pieces_[0].gather(std::exchange(last_, pieces_[0].bytes), step_, item, count);
    for (std::size_t stage = 1; stage < 3; ++stage) {
      if (dtypes_[stage] == dtypes_[stage - 1]) continue;
      std::byte* const to = pieces_[last_ == pieces_[0].bytes ? 1 : 0].bytes;
      kernels.cast(dtypes_[stage], dtypes_[stage - 1])(to, last_, nullptr, nullptr, count);
      last_ = to;
    }
    return last_;
  }

 private:
  const std::byte* data_ = nullptr;
  const std::byte* last_ = nullptr;
  std::int64_t step_ = 0;
  std::array<DType, 3> dtypes_ = {};
  std::array<Piece, 2> pieces_;
};

/// The distance between a run's elements, or 0 at rank 0, where the one element is broadcast.
std::int64_t step_of(const Layout& run) {
  return run.rank() == 1 ? run.strides[0] : run.rank() > 0;
}

/// Applies `op` to operands that the kernel cannot take as they are, because they are scalars, have
/// gaps or need a cast. `layout` has the result's shape.
[[gnu::noinline]] Array apply_in_pieces(Op op, DType dtype, std::span<const Operand> operands,
                                        const Layout& layout) {
  const DType computed = ops::widens(op, dtype) ? float32 : dtype;
  std::array<Feed, 3> feeds;
  std::array<Cell, 3> cells;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const DType common = ops::dtype_at(op, dtype, i);
    const DType last = ops::dtype_at(op, computed, i);
    if (const Array* x = operands[i].array()) {
      feeds[i].start(stored_data(*x), step_of(layout_of(*x)), {storage_of(*x).dtype, common, last});
    } else {
      cells[i] = ops::to_cell(ops::row(op).info.name, operands[i].scalar(), common);
      feeds[i].start(cells[i].bytes, 0, {common, common, last});
    }
  }
  const ops::KernelTable& kernels = *devices::cpu_backend().kernels;
  const DType made = ops::result_dtype(op, computed);
  const DType kept = ops::result_dtype(op, dtype);
  Array result = dense_like(layout, kept);
  Piece wide;  // NOLINT(*-member-init): filled before use
  for (std::int64_t first = 0, size = layout.size(); first < size; first += Piece::length) {
    const std::int64_t count = std::min(Piece::length, size - first);
    std::byte* const out = storage_of(result).address(first);
    kernels.op(op, computed)(made == kept ? out : wide.bytes, feeds[0].piece(first, count, kernels),
                             feeds[1].piece(first, count, kernels),
                             feeds[2].piece(first, count, kernels), count);
    if (made != kept) kernels.cast(kept, made)(out, wide.bytes, nullptr, nullptr, count);
  }
  return result;
}

}  // namespace

std::optional<Array> Elementwise::run_small(std::span<const Operand> operands) const {
  const Layout* layout = nullptr;
  std::array<const std::byte*, 3> data = {};
  // Whether one call of the kernel can take all the operands as they are.
  bool is_ready = !ops::widens(op, dtype);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array* x = operands[i].array();
    is_ready = is_ready && x != nullptr;
    if (x == nullptr) continue;
    const Layout& own = layout_of(*x);
    is_ready = is_ready && is_adjacent(own) &&
               (layout == nullptr || layout->rank() == own.rank()) &&
               storage_of(*x).dtype == ops::dtype_at(op, dtype, i);
    if (layout == nullptr || layout->rank() == 0) layout = &own;
    else if (own.rank() != 0 && own.shape != layout->shape) return {};
    data[i] = stored_data(*x);
  }
  if (layout == nullptr || !is_short(layout->size(), dtype)) return {};
  if (!is_ready) return apply_in_pieces(op, dtype, operands, *layout);
  Array result = dense_like(*layout, ops::result_dtype(op, dtype));
  devices::cpu_backend().kernels->op(op, dtype)(storage_of(result).data, data[0], data[1], data[2],
                                                layout->size());
  return result;
}

std::optional<Array> Cast::run_small(const Array& x) const {
  const Layout& layout = layout_of(x);
  const std::int64_t count = layout.size();
  if (order == Order::f || !is_adjacent(layout) || count == 0 || !is_short(count, dtype) ||
      !is_short(count, x.dtype()))
    return {};
  Array result = dense_like(layout, dtype);
  std::byte* const out = storage_of(result).data;
  if (dtype == x.dtype()) std::memcpy(out, stored_data(x), count * itemsize(dtype));
  else
    devices::cpu_backend().kernels->cast(dtype, x.dtype())(out, stored_data(x), nullptr, nullptr,
                                                           count);
  return result;
}

std::optional<Array> Reduce::run_small(const Array& x) const {
  const std::int64_t length = product(select(x.shape(), axes));
  const bool are_rows = std::ranges::min(axes) + std::ssize(axes) == x.ndim() &&
                        ir::ReducedAxes::of({length}, 0).style == ir::ReducedAxes::Style::rows;
  if (!are_rows || !is_adjacent(layout_of(x)) || !is_short(x.size(), x.dtype())) return {};
  Array result = invoke(Empty{{}, result_dtype(x), result_layout(x, memory_order(layout_of(x)))});
  if (!devices::cpu_backend().reduce_rows(reduction, x.dtype(), storage_of(result).data,
                                          stored_data(x), x.size() / length, length))
    return {};
  return result;
}

bool Write::run_small(const Array& destination, const Array& value) const {
  if (destination.dtype() != value.dtype() || destination.size() != value.size() ||
      !is_short(value.size(), value.dtype()) || !is_adjacent(layout_of(destination)) ||
      !is_adjacent(layout_of(value))) {
    return false;
  }
  graph::prepare_write(storage_of(destination), layout_of(destination));
  std::memmove(stored_data(destination), stored_data(value), value.nbytes());
  return true;
}

graph::Handle record_or_run(DType dtype, std::unique_ptr<graph::Node> node) {
  // Where each launch is dear, even the smallest ops are worth fusing.
  if (product(node->extents) * product(node->reduced.extents) > tuning.eager_elements ||
      std::ranges::any_of(node->inputs(), &graph::Input::is_pending) ||
      devices::capabilities_of(node->device).is_asynchronous) {
    return graph::record(dtype, std::move(node));
  }
  graph::Handle storage = graph::allocate(node->device, dtype, product(node->extents));
  graph::run_at_once(*node, {*storage, 0, dense_strides(node->extents)});
  return storage;
}

}  // namespace ndfuse
