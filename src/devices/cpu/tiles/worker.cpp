// Makes each kind of call of a `TileLoop` on one tile. Most go in pieces, between which the
// `Prefetcher` fetches part of the next tile.
#include "devices/cpu/tiles/worker.hpp"

#include <algorithm>
#include <cstring>

#include "core/tuning.hpp"

namespace ndfuse::devices::cpu {
namespace {

constexpr Tile no_tile = {.rows = {0, 0}, .cols = {0, 0}};

}  // namespace

Worker::Worker(const TileLoop& loop, std::int64_t rows, std::int64_t cols, Arena& scratch,
               BlockCache* cache) noexcept
    : loop_(loop),
      cache_(cache),
      prefetcher_(loop),
      most_rows_(rows),
      most_cols_(std::max(cols, loop.least_width)),
      slots_(scratch.take<std::byte*>(std::ssize(loop.slots))),
      located_(scratch.take<Rows>(std::ssize(loop.values))),
      held_(scratch.take<Tile>(std::ssize(loop.values))),
      frames_(scratch.take<std::byte*>(std::ssize(loop.generated))),
      aimed_(scratch.take<bool>(std::ssize(loop.windows))),
      column_scratch_(scratch.take(loop.style == ReducedAxes::Style::columns ? cols * 16 : 0)) {
  for (std::size_t slot = 0; slot < loop.slots.size(); ++slot) {
    const auto [item, space, touched, is_narrow] = loop.slots[slot];
    std::byte* memory =
        scratch.take((is_narrow ? most_rows_ * loop.least_width : capacity(space)) * item);
    if (!scratch.only_measures()) slots_[slot] = memory;
  }
  for (std::size_t index = 0; index < loop.generated.size(); ++index) {
    const TileLoop::Generated& generated = loop.generated[index];
    const auto& rest = generated.code_for_rest;
    std::byte* const frame =
        scratch.take(std::max(generated.code->frame_bytes, rest ? rest->frame_bytes : 0));
    if (scratch.only_measures()) continue;
    frames_[index] = frame;
    for (std::size_t port = 0; port < generated.values.size(); ++port) {
      const TileLoop::Value& value = loop.values[generated.values[port]];
      if (value.fixed != nullptr)
        std::memcpy(frame + (port * port_bytes), value.element(), value.item);
    }
  }
  if (scratch.only_measures()) return;
  std::fill_n(held_, loop.values.size(), no_tile);
  std::fill_n(aimed_, loop.windows.size(), false);
  for (std::size_t value = 0; value < loop.values.size(); ++value) {
    located_[value] = {loop.values[value].fixed != nullptr ? loop.values[value].element()
                                                           : nullptr};
  }
}

std::int64_t Worker::capacity(Space space) const noexcept {
  if (space == Space::tile) return most_rows_ * most_cols_;
  if (space == Space::runs)
    return most_rows_ * ceil_div(most_cols_ * itemsize(float64), short_row_bytes);
  return loop_.style == ReducedAxes::Style::rows ? most_rows_ : most_cols_;
}

Rows Worker::slot_of(int index) const noexcept {
  const TileLoop::Value& value = loop_.values[index];
  std::byte* const slot = slots_[value.slot];
  if (value.uniform || value.space == Space::runs) return {slot, value.item};
  // Such a value is about to be found where it lies.
  if (value.always_in_place && !is_narrow()) return {slot};
  // The padding of a narrow tile comes before each row's first column.
  const std::int64_t width = std::max(cols_, loop_.least_width);
  const std::int64_t pitch = std::abs(value.pitch());
  return {slot + ((value.step > 0 ? width - cols_ : cols_ - 1) * pitch),
          value.is_interleaved ? value.item : width * pitch};
}

/// Records where a value is. A value of the line has a single row, so its stride is set to how the
/// tile's rows step along it: by one element in the style of rows, and otherwise not at all.
void Worker::place(int value, Rows rows) noexcept {
  if (loop_.values[value].space == Space::line) {
    rows.stride = loop_.style == ReducedAxes::Style::rows && !loop_.values[value].uniform
                      ? loop_.values[value].item
                      : 0;
  }
  located_[value] = rows;
}

void Worker::resize(const Tile& tile) noexcept {
  cols_ = tile.cols.count;
  for (int value = 0; value < std::ssize(loop_.values); ++value) {
    if (loop_.values[value].slot >= 0) place(value, slot_of(value));
  }
}

void Worker::run(const Tile& tile, const Tile& next) noexcept {
  prefetcher_.aim(next);
  if (tile.cols.count != cols_) resize(tile);
  const Tile line = {.rows = {},
                     .cols = loop_.style == ReducedAxes::Style::rows ? tile.rows : tile.cols};
  for (const Call& call : loop_.calls) {
    const Tile& part = call.space == Space::line ? line : tile;
    switch (call.kind) {
      case Call::Kind::load: load(call, part); break;
      case Call::Kind::position:
        loop_.windows[call.window].write_offsets(part, call.offset, located_[call.out],
                                                 *loop_.kernels);
        break;
      case Call::Kind::aim: {
        const Rows destination =
            is_narrow() ? Rows{}
                        : loop_.windows[call.window].locate(part, loop_.values[call.out].pitch());
        aimed_[call.window] = destination.data != nullptr;
        place(call.out, aimed_[call.window] ? destination : slot_of(call.out));
        break;
      }
      case Call::Kind::expand: expand(call, part); break;
      case Call::Kind::kernel: run_kernel(call, part); break;
      case Call::Kind::generated: run_generated(call, part); break;
      case Call::Kind::reduce: reduce(call, part); break;
      case Call::Kind::store: store(call, part); break;
    }
  }
}

void Worker::load(const Call& call, const Tile& tile) noexcept {
  const TileLoop::Value& value = loop_.values[call.out];
  const Window& window = loop_.windows[call.window];
  const Tile wanted = {.rows = value.has_one_row ? Range{} : tile.rows,
                       .cols = value.uniform ? Range{tile.cols.begin, 1} : tile.cols};
  Rows rows;
  if (value.uniform || !is_narrow())
    rows = value.in_block ? window.locate(wanted, *cache_) : window.locate(wanted, value.pitch());
  if (rows.data == nullptr) {
    rows = slot_of(call.out);
    const Tile contents = window.first_like(wanted);
    if (!value.keeps_slot || std::exchange(held_[call.out], contents) != contents) {
      const auto part = [&](Range down, Range across) {
        std::byte* const to =
            rows.data + (down.begin * rows.stride) + (across.begin * value.pitch());
        down.begin += wanted.rows.begin;
        across.begin += wanted.cols.begin;
        window.gather({down, across}, {to, rows.stride, value.pitch()},
                      loop_.kernels->copy(value.item), cache_);
      };
      prefetcher_.in_pieces(wanted.rows.count, wanted.cols.count, call.cost, part, 512);
    }
  }
  if (value.has_one_row) rows.stride = 0;
  place(call.out, rows);
}

void Worker::expand(const Call& call, const Tile& tile) noexcept {
  const TileLoop::Value& value = loop_.values[call.out];
  const CopyKernel copy = loop_.kernels->copy(value.item);
  const Patch to = {located_[call.out].data, located_[call.out].stride, value.item};
  const Patch from = {located_[call.args[0]].data, located_[call.args[0]].stride, 0};
  if (!value.keeps_slot) {
    copy(to, from, tile.rows.count, tile.cols.count);
  } else if (std::exchange(held_[call.out], tile) == no_tile) {
    // The value is the same for the whole loop, so the first tile fills the slot for all.
    copy({slots_[value.slot], 0, value.item}, from, 1, capacity(call.space));
  }
}

/// Whether each row of `value` follows the last, so that the tile can be run as one long row.
bool Worker::is_flat(int value, Space space, std::int64_t cols) const noexcept {
  const std::int64_t row_bytes =
      loop_.is_uniform(value, space) ? 0 : cols * loop_.values[value].pitch();
  return located_[value].stride == row_bytes;
}

void Worker::run_kernel(const Call& call, const Tile& tile) noexcept {
  std::int64_t rows = tile.rows.count;
  std::int64_t cols = tile.cols.count;
  const auto flat = [&](int value) { return value < 0 || is_flat(value, call.space, cols); };
  if (rows > 1 && flat(call.out) && std::ranges::all_of(call.args, flat)) {
    cols *= std::exchange(rows, 1);
  }
  prefetcher_.in_pieces(
      rows, cols, call.cost,
      [&](Range down, Range across) {
        for (std::int64_t row = down.begin; row < down.begin + down.count; ++row) {
          const auto at = [&](int value) {
            if (value < 0) return static_cast<std::byte*>(nullptr);
            return located_[value].data + (row * located_[value].stride) +
                   (across.begin * loop_.values[value].item);
          };
          const std::array<const void*, 3> in = {at(call.args[0]), at(call.args[1]),
                                                 at(call.args[2])};
          if (call.function != nullptr) (*call.function)(at(call.out), in.data(), across.count);
          else call.kernel(at(call.out), in[0], in[1], in[2], across.count);
        }
      },
      64);
}

void Worker::run_generated(const Call& call, const Tile& tile) noexcept {
  const TileLoop::Generated& generated = loop_.generated[call.index];
  const Chain& chain = generated.chain;
  if (chain.is_grouped) return run_grouped(call, tile);
  std::int64_t rows = chain.unrolled_rows != 0 ? 1 : tile.rows.count;
  std::int64_t cols = tile.cols.count;
  const auto flat = [&](int value) { return is_flat(value, Space::tile, cols); };
  if (rows > 1 && !generated.has_sinks && std::ranges::all_of(generated.values, flat))
    cols *= std::exchange(rows, 1);

  const std::int64_t run = short_row_bytes * generated.lanes / chain.vector_bytes;
  const std::int64_t runs_in_a_row = generated.has_sinks ? ceil_div(cols, run) : 0;
  std::int64_t unit = generated.has_sinks ? run : 128;
  for (std::size_t port = 0; port < chain.ports.size(); ++port) {
    // Each cut in an unaligned row that bypasses the cache would leave a partial cache line.
    const auto [data, stride] = located_[generated.values[port]];
    const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(data) | (rows > 1 ? stride : 0);
    if (chain.ports[port].bypasses_cache && bits % cache_line != 0) unit = cols;
  }
  std::byte* const frame = frames_[call.index];
  const auto part = [&](Range down, Range across) {
    for (std::size_t port = 0; port < chain.ports.size(); ++port) {
      if (chain.ports[port].is_scalar) continue;
      const int value = generated.values[port];
      Rows at = located_[value];
      at.data += at.stride * (loop_.values[value].space != Space::runs
                                  ? down.begin
                                  : (down.begin * runs_in_a_row) + (across.begin / run));
      std::memcpy(frame + (port * port_bytes), &at, sizeof at);
    }
    generated.code->run(frame, down.count, across.begin, across.begin + across.count);
  };
  prefetcher_.in_pieces(rows, cols, call.cost * std::max(chain.unrolled_rows, 1), part, unit,
                        cols < 128 ? 16 : 1);
}

void Worker::run_grouped(const Call& call, const Tile& tile) noexcept {
  constexpr std::int64_t group = ReduceKernels::row_group;
  const TileLoop::Generated& generated = loop_.generated[call.index];
  std::byte* const frame = frames_[call.index];
  const auto run = [&](const GeneratedLoop& code, Range groups, Range across) {
    for (int port = 0; port < std::ssize(generated.values); ++port) {
      if (generated.chain.ports[port].is_scalar) continue;
      Rows at = located_[generated.values[port]];
      at.data += at.stride * groups.begin * (port < generated.chain.input_count() ? group : 1);
      std::memcpy(frame + (std::int64_t{port} * port_bytes), &at, sizeof at);
    }
    code.run(frame, groups.count, across.begin, across.begin + across.count);
  };
  const auto [whole, rest] = std::div(tile.rows.count, group);
  const auto part = [&](Range down, Range across) { run(*generated.code, down, across); };
  if (whole != 0) prefetcher_.in_pieces(whole, tile.cols.count, call.cost * int{group}, part);
  if (rest != 0) run(*generated.code_for_rest, {whole, rest}, {0, tile.cols.count});
}

void Worker::reduce_rows(const Call& call, std::byte* out, Rows in, std::int64_t rows,
                         std::int64_t cols) noexcept {
  const auto part = [&](Range down, Range /*across*/) {
    call.reducer->each_row(out + (down.begin * loop_.values[call.out].item),
                           {in.data + (down.begin * in.stride), in.stride}, down.count, cols);
  };
  prefetcher_.in_pieces(rows, cols, call.cost, part, cols, cols < 128 ? 16 : 1);
}

void Worker::reduce(const Call& call, const Tile& tile) noexcept {
  std::byte* out = located_[call.out].data;
  Rows in = located_[call.args[0]];
  const auto [rows, cols] = std::pair(tile.rows.count, tile.cols.count);
  if (loop_.style == ReducedAxes::Style::columns)
    return call.reducer->each_column(out, column_scratch_, in, rows, cols);
  const std::int64_t item = loop_.values[call.out].item;
  const bool is_resident = loop_.style == ReducedAxes::Style::rows;
  if (loop_.values[call.args[0]].space == Space::runs) {
    if (is_resident) return call.reducer->finish_runs(out, in.data, rows, cols);
    return call.reducer->finish_runs(out, in.data, rows * ceil_div(cols * item, short_row_bytes),
                                     1);
  }
  if (is_resident || cols * item <= short_row_bytes) return reduce_rows(call, out, in, rows, cols);
  const std::int64_t run = short_row_bytes / item;
  const std::int64_t whole = cols / run;
  for (std::int64_t row = 0; row < rows;
       ++row, in.data += in.stride, out += ceil_div(cols, run) * item) {
    reduce_rows(call, out, {in.data, short_row_bytes}, whole, run);
    if (cols % run != 0)
      call.reducer->each_row(out + (whole * item), {in.data + (whole * short_row_bytes)}, 1,
                             cols % run);
  }
}

void Worker::store(const Call& call, const Tile& tile) noexcept {
  if (aimed_[call.window]) return;
  const int value = call.args[0];
  const std::int64_t item = loop_.values[value].item;
  const Patch from = {located_[value].data, located_[value].stride,
                      loop_.is_uniform(value, call.space) ? 0 : loop_.values[value].pitch()};
  const Window& window = loop_.windows[call.window];
  const Rows to = call.streams && from.col_stride == item ? window.locate(tile, item) : Rows{};
  if (to.data == nullptr) return window.scatter(tile, from, loop_.kernels->copy(item));
  std::int64_t rows = tile.rows.count;
  std::int64_t cols = tile.cols.count;
  if (to.stride == cols * item && from.row_stride == to.stride) cols *= std::exchange(rows, 1);
  // Only whole cache lines can bypass the cache, so a short lead is copied up to the first one.
  const std::int64_t lead =
      rows > 1 ? 0
               : std::min<std::int64_t>(
                     -reinterpret_cast<std::uintptr_t>(to.data) % cache_line / item, cols);
  std::memcpy(to.data, from.data, lead * item);
  const auto part = [&](Range down, Range across) {
    const std::int64_t first = (lead + across.begin) * item;
    for (std::int64_t row = down.begin; row < down.begin + down.count; ++row) {
      loop_.kernels->stream(to.data + (row * to.stride) + first,
                            from.data + (row * from.row_stride) + first, across.count * item);
    }
  };
  if (cols > lead) prefetcher_.in_pieces(rows, cols - lead, call.cost, part, rows > 1 ? cols : 128);
}

}  // namespace ndfuse::devices::cpu
