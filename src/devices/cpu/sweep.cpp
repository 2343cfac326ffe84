// A sweep goes through the output in its order in memory, a matrix at a time. An operand that the
// kernel cannot take as it lies passes through the stack, a piece at a time.
#include "devices/cpu/sweep.hpp"

#include <cstring>

namespace ndfuse::devices::cpu {
namespace {

using ir::Sweep;

constexpr std::size_t last = Sweep::most_axes - 1;
constexpr std::int64_t piece_bytes = 4096;
/// Shorter rows are laid end to end, so that one call of the kernel takes many.
constexpr std::int64_t shortest_row = 16;

/// Puts the axes in the output's order, and merges those that every operand steps through evenly.
void arrange(Sweep& sweep) noexcept {
  const auto operands = std::span(sweep.operands).first(sweep.count);
  const auto distance = [&](std::size_t axis) {
    return sweep.extents[axis] == 1 ? no_limit : std::abs(operands[0].strides[axis]);
  };
  for (std::size_t next = 1; next <= last; ++next) {
    for (std::size_t at = next; at > 0 && distance(at - 1) < distance(at); --at) {
      std::swap(sweep.extents[at - 1], sweep.extents[at]);
      for (Sweep::Operand& x : operands) std::swap(x.strides[at - 1], x.strides[at]);
    }
  }
  for (std::size_t after = last, inner = last; after > 0 && sweep.extents[after - 1] > 1; --after) {
    const std::size_t outer = after - 1;
    const std::int64_t extent = std::exchange(sweep.extents[outer], 1);
    const auto is_even = [&](const Sweep::Operand& x) {
      return x.strides[outer] == x.strides[inner] * sweep.extents[inner];
    };
    if (!std::ranges::all_of(operands, is_even)) {
      --inner;
      for (Sweep::Operand& x : operands) x.strides[inner] = x.strides[outer];
    }
    sweep.extents[inner] *= extent;
  }
}

/// One operand's elements as the kernel has them, in rows with no gaps.
struct Port {
  /// Its own dtype, the op's, and the kernel's, which is float32 if the op widens half floats.
  std::array<DType, 3> dtypes;
  bool is_in_place;
  /// The piece that `held` has, which serves again if the operand is broadcast.
  const std::byte* source;
  std::int64_t height, width;
  Rows held;
  alignas(cache_line) std::byte buffers[2][piece_bytes];
};

class Sweeper {
 public:
  // NOLINTNEXTLINE(*-member-init): the ports' buffers are filled before use
  Sweeper(const Sweep& sweep, const ops::KernelTable& table, const Kernels& kernels) noexcept
      : sweep_(sweep),
        table_(table),
        kernels_(kernels),
        rows_(sweep.extents[last - 1]),
        cols_(sweep.extents[last]),
        is_flat_(rows_ > 1 && cols_ < shortest_row) {
    const DType out = sweep.operands[0].dtype;
    if (const std::optional<Op> op = sweep.op) {
      const DType computed = ops::widens(*op, sweep.dtype) ? float32 : sweep.dtype;
      kernel_ = table.op(*op, computed);
      open(0, ops::result_dtype(*op, sweep.dtype), ops::result_dtype(*op, computed));
      for (std::size_t i = 1; i < sweep.count; ++i)
        open(i, ops::dtype_at(*op, sweep.dtype, i - 1), ops::dtype_at(*op, computed, i - 1));
    } else {
      const DType in = sweep.operands[1].dtype;
      kernel_ = table.cast(out, in);
      open(0, out, out);
      open(1, in, in);
    }
  }

  /// Runs the matrix that is at these positions of the two outer axes.
  void run(std::int64_t first, std::int64_t second) noexcept {
    const std::int64_t width = std::min(cols_, most_elements_);
    const std::int64_t height = rows_ * width <= most_elements_ ? rows_ : most_elements_ / width;
    for (std::int64_t row = 0; row < rows_; row += height) {
      for (std::int64_t col = 0; col < cols_; col += width)
        run_piece({first, second, row, col}, std::min(height, rows_ - row),
                  std::min(width, cols_ - col));
    }
  }

 private:
  void open(std::size_t index, DType common, DType computed) noexcept {
    const Sweep::Operand& x = sweep_.operands[index];
    const std::int64_t item = itemsize(x.dtype);
    Port& port = ports_[index];
    port.dtypes = {x.dtype, common, computed};
    port.source = nullptr;
    port.is_in_place = x.dtype == common && common == computed &&
                       (x.strides[last] == item || cols_ == 1) &&
                       (!is_flat_ || x.strides[last - 1] == cols_ * item);
    if (port.is_in_place) return;
    const auto widest =
        static_cast<std::uint64_t>(std::max({item, itemsize(common), itemsize(computed)}));
    most_elements_ = std::min(most_elements_, piece_bytes >> std::countr_zero(widest));
  }

  /// Casts `count` elements into the buffer that does not have them, and gives where they are.
  std::byte* cast(Port& port, std::byte* data, DType to, DType from, std::int64_t count) noexcept {
    if (to == from) return data;
    std::byte* const other = port.buffers[data == port.buffers[0] ? 1 : 0];
    table_.cast(to, from)(other, data, nullptr, nullptr, count);
    return other;
  }

  Rows fetch(Port& port, Patch from, std::int64_t height, std::int64_t width) noexcept {
    const bool has_one_row = from.row_stride == 0 && !is_flat_;
    if (has_one_row) height = 1;
    if (from.data == port.source && width == port.width && height <= port.height) return port.held;
    const auto [own, common, computed] = port.dtypes;
    const std::int64_t item = itemsize(own);
    std::byte* data = from.data;
    if (from.col_stride != item || (height > 1 && from.row_stride != width * item))
      kernels_.copy(item)({data = port.buffers[0], width * item, item}, from, height, width);
    data = cast(port, data, common, own, height * width);
    data = cast(port, data, computed, common, height * width);
    port.source = from.data;
    port.height = height;
    port.width = width;
    return port.held = {data, has_one_row ? 0 : width * itemsize(computed)};
  }

  void deliver(Port& port, Patch to, std::int64_t height, std::int64_t width) noexcept {
    const auto [own, common, computed] = port.dtypes;
    std::byte* data = cast(port, port.buffers[0], common, computed, height * width);
    data = cast(port, data, own, common, height * width);
    kernels_.copy(itemsize(own))(to, {data, width * itemsize(own), itemsize(own)}, height, width);
  }

  void run_piece(const std::array<std::int64_t, Sweep::most_axes>& start, std::int64_t height,
                 std::int64_t width) noexcept {
    const auto patch_of = [&](const Sweep::Operand& x) {
      Patch patch = {x.data, x.strides[last - 1], x.strides[last]};
      for (std::size_t axis = 0; axis <= last; ++axis) patch.data += start[axis] * x.strides[axis];
      return patch;
    };
    std::array<Rows, 4> at = {};
    for (std::size_t i = 0; i < sweep_.count; ++i) {
      const Patch patch = patch_of(sweep_.operands[i]);
      if (ports_[i].is_in_place) at[i] = {patch.data, patch.row_stride};
      else if (i > 0) at[i] = fetch(ports_[i], patch, height, width);
      else at[0] = {ports_[0].buffers[0], width * itemsize(ports_[0].dtypes[2])};
    }
    for (std::int64_t row = 0; row < (is_flat_ ? 1 : height); ++row) {
      kernel_(at[0].data, at[1].data, at[2].data, at[3].data, is_flat_ ? height * width : width);
      for (Rows& each : at) each.data += each.stride;
    }
    if (!ports_[0].is_in_place) deliver(ports_[0], patch_of(sweep_.operands[0]), height, width);
  }

  const Sweep& sweep_;
  const ops::KernelTable& table_;
  const Kernels& kernels_;
  std::int64_t rows_;
  std::int64_t cols_;
  bool is_flat_;
  /// In a piece.
  std::int64_t most_elements_ = no_limit;
  ops::Kernel kernel_;
  std::array<Port, 4> ports_;
};

void copy_matrix(const Sweep& sweep, const Kernels& kernels, std::int64_t first,
                 std::int64_t second) noexcept {
  const auto patch_of = [&](const Sweep::Operand& x) {
    return Patch{x.data + (first * x.strides[0]) + (second * x.strides[1]), x.strides[last - 1],
                 x.strides[last]};
  };
  const Patch to = patch_of(sweep.operands[0]);
  const Patch from = patch_of(sweep.operands[1]);
  const std::int64_t item = itemsize(sweep.operands[0].dtype);
  if (sweep.extents[last - 1] == 1 && to.col_stride == item && from.col_stride == item)
    std::memmove(to.data, from.data, sweep.extents[last] * item);
  else kernels.copy(item)(to, from, sweep.extents[last - 1], sweep.extents[last]);
}

template <class Visit>
void for_each_matrix(const Sweep& sweep, const Visit& visit) noexcept {
  for (std::int64_t first = 0; first < sweep.extents[0]; ++first) {
    for (std::int64_t second = 0; second < sweep.extents[1]; ++second) visit(first, second);
  }
}

}  // namespace

void run_sweep(Sweep& sweep, const ops::KernelTable& table, const Kernels& kernels) noexcept {
  if (sweep.extents[0] * sweep.extents[1] * sweep.extents[2] > 1) arrange(sweep);
  if (!sweep.op && sweep.operands[0].dtype == sweep.operands[1].dtype) {
    return for_each_matrix(sweep, [&](std::int64_t first, std::int64_t second) {
      copy_matrix(sweep, kernels, first, second);
    });
  }
  Sweeper sweeper(sweep, table, kernels);
  for_each_matrix(sweep,
                  [&](std::int64_t first, std::int64_t second) { sweeper.run(first, second); });
}

}  // namespace ndfuse::devices::cpu
