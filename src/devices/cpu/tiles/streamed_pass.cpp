// Runs a pass whose reductions are too long for one tile. A thread reduces a chunk tile by tile,
// keeping running results, and the chunks' results are merged in order at the end. The chunks do
// not depend on the number of threads, so the bits do not either.
#include <cstring>
#include <vector>

#include <algorithm>
#include <atomic>

#include "core/tuning.hpp"
#include "devices/cpu/tiles/pass.hpp"

namespace ndfuse::devices::cpu {
namespace {

using Stream = TileLoop::Stream;

Lanes take_lanes(const Stream& stream, std::int64_t count, Arena& arena) noexcept {
  return {.value = arena.take(count * stream.reducer->value_size),
          .extra = arena.take(count * stream.reducer->extra_size)};
}

/// Whether some load's next matrix starts nearer than its next segment does.
bool alternates(const Program& program, const Streaming& shape) {
  if (shape.batches == 1 || shape.segment == shape.length) return false;
  const std::size_t outer = program.extents.size() - shape.segment_rank - 1;
  return std::ranges::any_of(program.inputs, [&](const Binding& load) {
    return load.data != nullptr && load.blocks == nullptr &&
           std::abs(load.strides[program.kept_rank() - 1]) < std::abs(load.strides[outer]);
  });
}

/// How the pass is cut up for the threads. A task is one chunk of rows, in one band of columns, of
/// one matrix of the batch, or of a few neighbouring ones.
struct Tasks {
  static constexpr std::int64_t most_together = 16;

  Streaming shape;
  Partition bands;
  /// The rows of a matrix that one tile takes.
  std::int64_t tile_length;
  /// As in the `Grid`.
  std::int64_t row_span;
  /// The matrices that a task takes together. It is more than one where their segments alternate in
  /// memory, as the channels of a batch of images do, so that the task reads longer stretches.
  Partition matrices;
  /// With several chunks, each stream's results for each of them.
  std::vector<Lanes> partial;
  /// Whether the pass makes nothing but extremes of bools, and so may stop once those are known.
  bool may_stop_early;
  /// If it may, and has one band: for each matrix, the first chunk that need not be finished.
  mutable std::vector<std::atomic<std::int64_t>> needless_from;

  explicit Tasks(const Pass& pass)
      : shape(pass.program),
        row_span(pass.grid.row_span),
        may_stop_early(pass.loop.streams.size() == pass.program.stores.size() &&
                       std::ranges::all_of(pass.loop.streams, [](const Stream& each) {
                         return each.settled_by.has_value();
                       })) {
    const std::int64_t group = shape.granule();
    // Memory is read fastest in long stretches, even if the tile then outgrows the first-level
    // cache.
    const std::int64_t widest = std::max<std::int64_t>(
        std::min(tuning.tile_elements, pass.loop.most_elements() / group), 64);
    bands = {.total = shape.width, .span = shape.width, .piece = std::min(shape.width, widest)};
    tile_length =
        std::clamp(pass.tile_elements / bands.piece / group * group, group, shape.chunk_length);
    const std::int64_t spare =
        shape.batches * shape.chunks() / (8 * std::int64_t{pass.team.threads});
    const bool goes_together =
        !may_stop_early && shape.width == 1 && alternates(pass.program, shape);
    matrices = {.total = shape.batches,
                .span = shape.batches,
                .piece = goes_together ? std::clamp<std::int64_t>(spare, 1, most_together) : 1};
    if (!may_stop_early || shape.chunks() == 1 || bands.count() > 1) return;
    needless_from = std::vector<std::atomic<std::int64_t>>(shape.batches);
    for (std::atomic<std::int64_t>& chunk : needless_from) chunk = shape.chunks();
  }

  /// The tile that starts at `row` of a matrix, and goes no further than `end`.
  Tile tile_at(std::int64_t batch, std::int64_t row, std::int64_t end, Range band) const noexcept {
    const std::int64_t first = (batch * shape.length) + row;
    const std::int64_t most = std::min(tile_length, end - row);
    if (!shape.is_narrow()) return {{first, most}, band};
    const std::int64_t segment = first / shape.segment;
    const std::int64_t within = first % shape.segment;
    const std::int64_t whole =
        within == 0 ? std::min(most / shape.segment, row_span - (segment % row_span)) : 0;
    return {{segment, std::max<std::int64_t>(whole, 1)},
            {within * shape.width, std::min(most, shape.segment - within) * shape.width}};
  }
  /// The largest that a tile may be.
  Tile largest_tile() const noexcept {
    if (!shape.is_narrow()) return {{0, tile_length}, {0, bands.piece}};
    return {{0, std::max<std::int64_t>(tile_length / shape.segment, 1)},
            {0, std::min(tile_length, shape.segment) * shape.width}};
  }

  std::int64_t count() const noexcept { return matrices.count() * bands.count() * shape.chunks(); }
  std::int64_t results() const noexcept { return shape.batches * shape.width; }
};

/// One thread's state for `Pass::share_out`.
class TaskRunner {
 public:
  TaskRunner(const TileLoop& loop, const Tasks& tasks, Arena& scratch, BlockCache* cache) noexcept
      : streams_(loop.streams),
        tasks_(tasks),
        shape_(tasks.shape),
        worker_(loop, tasks.largest_tile().rows.count, tasks.largest_tile().cols.count, scratch,
                cache),
        all_lanes_(scratch.take<Lanes>(tasks.matrices.piece * std::ssize(streams_))),
        lanes_(all_lanes_) {
    for (std::size_t s = 0; s < tasks.matrices.piece * streams_.size(); ++s) {
      const Lanes lanes =
          take_lanes(streams_[s % streams_.size()], shape_.abreast * tasks.bands.piece, scratch);
      if (!scratch.only_measures()) all_lanes_[s] = lanes;
    }
  }

  bool run(Range range, PollCounter& polls) noexcept {
    const std::int64_t bands = tasks_.bands.count();
    for (std::int64_t task = range.begin; task < range.begin + range.count; ++task) {
      const std::int64_t chunk = task / bands;
      if (!run_task(tasks_.matrices[chunk / shape_.chunks()], chunk % shape_.chunks(),
                    tasks_.bands[task % bands], polls)) {
        return false;
      }
    }
    return true;
  }

 private:
  /// Whether stream `s` keeps a single running result, and not one for each row that is abreast.
  bool has_one_lane(std::size_t s) const noexcept {
    return shape_.width == 1 && (streams_[s].by_runs() || streams_[s].reducer->take_run != nullptr);
  }

  /// Makes `lanes_` those of the task's matrix number `member`.
  void turn_to(std::int64_t member) noexcept {
    lanes_ = all_lanes_ + (member * std::ssize(streams_));
  }

  bool run_task(Range batches, std::int64_t chunk, Range band, PollCounter& polls) noexcept {
    const std::int64_t first = shape_.start_of(chunk);
    const std::int64_t end = shape_.start_of(chunk + 1);
    for (std::int64_t member = 0; member < batches.count; ++member) {
      turn_to(member);
      for (std::size_t s = 0; s < streams_.size(); ++s) {
        const std::int64_t abreast = has_one_lane(s) ? 1 : shape_.abreast;
        streams_[s].reducer->start(lanes_[s], abreast * band.count, first / abreast);
      }
    }
    // The matrices take turns, and each has a row of its own, as their tiles may end elsewhere.
    std::array<std::int64_t, Tasks::most_together> rows = {};
    rows.fill(first);
    Tile next = tasks_.tile_at(batches.begin, first, end, band);
    for (std::int64_t member = 0, left = batches.count * (end - first); left > 0;) {
      if (tasks_.may_stop_early && is_settled(batches.begin, chunk, band.count)) break;
      const Tile tile = next;
      const Range taken = {rows[member], tile.rows.count * tile.cols.count / band.count};
      turn_to(member);
      rows[member] += taken.count;
      left -= taken.count;
      do {
        member = member + 1 == batches.count ? 0 : member + 1;
      } while (left > 0 && rows[member] == end);
      if (rows[member] < shape_.length)
        next = tasks_.tile_at(batches.begin + member, rows[member], left > 0 ? end : shape_.length,
                              band);
      worker_.run(tile, next);
      for (std::size_t s = 0; s < streams_.size(); ++s) take_tile(s, tile, taken, band.count);
      if (polls.should_stop_after(taken.count * band.count)) return false;
    }
    for (std::int64_t member = 0; member < batches.count; ++member) {
      turn_to(member);
      finish_task(batches.begin + member, chunk, band);
    }
    return true;
  }

  void finish_task(std::int64_t batch, std::int64_t chunk, Range band) noexcept {
    const std::int64_t result = (batch * shape_.width) + band.begin;
    for (std::size_t s = 0; s < streams_.size(); ++s) {
      const Stream& stream = streams_[s];
      const ReduceKernels& reducer = *stream.reducer;
      if (!has_one_lane(s)) merge_abreast(stream, lanes_[s]);
      if (tasks_.partial.empty()) {
        reducer.finish(stream.store->data + (result * stream.out_item), lanes_[s], band.count);
      } else {
        const Lanes kept = reducer.advanced(tasks_.partial[s], (chunk * tasks_.results()) + result);
        std::memcpy(kept.value, lanes_[s].value, band.count * reducer.value_size);
        std::memcpy(kept.extra, lanes_[s].extra, band.count * reducer.extra_size);
      }
    }
  }

  /// Whether the rest of a chunk can no longer change the results. A chunk that settles them spares
  /// all the others, or if a position is wanted, those after it.
  bool is_settled(std::int64_t batch, std::int64_t chunk, std::int64_t width) const noexcept {
    const bool is_shared = !tasks_.needless_from.empty();
    if (is_shared && chunk >= tasks_.needless_from[batch].load(std::memory_order_relaxed))
      return true;
    for (std::size_t s = 0; s < streams_.size(); ++s) {
      const std::int64_t count = width * (has_one_lane(s) ? 1 : shape_.abreast);
      // A minimum starts at 255.
      const auto settles = [&](std::byte lane) {
        return streams_[s].settled_by == (lane != std::byte{0}) && lane <= std::byte{1};
      };
      if (!std::all_of(lanes_[s].value, lanes_[s].value + count, settles)) return false;
    }
    if (is_shared)
      tasks_.needless_from[batch] =
          std::ranges::any_of(streams_, &Stream::gives_position) ? chunk : 0;
    return true;
  }

  /// Adds a tile, which is those `rows` of the matrix, to the running results of stream `s`.
  void take_tile(std::size_t s, const Tile& tile, Range rows, std::int64_t width) noexcept {
    const Rows in = worker_.rows_of(streams_[s].arg);
    if (streams_[s].by_runs()) {
      const std::int64_t runs =
          tile.rows.count * ceil_div(tile.cols.count * streams_[s].item, short_row_bytes);
      return streams_[s].reducer->take_singly(lanes_[s], in.data, runs);
    }
    if (streams_[s].takes == Stream::Takes::groups) {
      const auto [groups, rest] = std::div(rows.count, ReduceKernels::row_group);
      return streams_[s].reducer->take_groups(lanes_[s], in, groups + rest, width, 0);
    }
    const std::int64_t segments = shape_.is_narrow() ? tile.rows.count : 1;
    const std::int64_t each = rows.count / segments;
    for (std::int64_t i = 0; i < segments; ++i)
      accumulate(s, {in.data + (i * in.stride), in.stride}, {rows.begin + (i * each), each}, width);
  }

  void accumulate(std::size_t s, Rows in, Range rows, std::int64_t width) noexcept {
    const ReduceKernels& reducer = *streams_[s].reducer;
    const std::int64_t item = streams_[s].item;
    if (has_one_lane(s)) {
      const auto part = [&](Range /*down*/, Range run) {
        reducer.take_run(lanes_[s], in.data + (run.begin * item), run.count,
                         rows.begin + run.begin);
      };
      return worker_.prefetcher().in_pieces(1, rows.count, 1, part, shape_.granule());
    }
    const std::int64_t abreast = shape_.abreast;
    const std::int64_t lanes = abreast * width;
    if (shape_.is_narrow()) in.stride = lanes * item;
    const std::int64_t whole = rows.count / abreast;
    const auto part = [&](Range down, Range /*across*/) {
      reducer.accumulate(lanes_[s], {in.data + (down.begin * in.stride), in.stride}, down.count,
                         lanes, (rows.begin / abreast) + down.begin);
    };
    worker_.prefetcher().in_pieces(whole, lanes, 1, part, lanes, ReduceKernels::row_group);
    if (const std::int64_t rest = rows.count % abreast; rest != 0) {
      in.data += whole * in.stride;
      reducer.accumulate(lanes_[s], in, 1, rest * width, (rows.begin / abreast) + whole);
    }
  }

  /// Merges the lanes of the rows that were read abreast, by halves, into one for each column.
  void merge_abreast(const Stream& stream, Lanes lanes) const noexcept {
    if (shape_.abreast == 1) return;
    if (stream.gives_position) {
      // The lanes have counted in steps of `abreast` rows. This makes true row numbers of that.
      auto* position = reinterpret_cast<std::int64_t*>(lanes.extra);
      for (std::int64_t row = 0; row < shape_.abreast; ++row) {
        for (std::int64_t col = 0; col < shape_.width; ++col, ++position) {
          *position = (*position * shape_.abreast) + row;
        }
      }
    }
    for (std::int64_t half = shape_.abreast / 2; half > 0; half /= 2) {
      const std::int64_t count = half * shape_.width;
      stream.reducer->merge(lanes, stream.reducer->advanced(lanes, count), count);
    }
  }

  const std::vector<Stream>& streams_;
  const Tasks& tasks_;
  const Streaming& shape_;
  Worker worker_;
  /// The running results of the current task: for each of its matrices, those of each stream.
  Lanes* all_lanes_;
  /// Those of the matrix whose turn it is.
  Lanes* lanes_;
};

}  // namespace

void run_streamed(const Pass& pass) {
  const std::vector<Stream>& streams = pass.loop.streams;
  Tasks tasks(pass);
  const std::int64_t chunks = tasks.shape.chunks();
  if (chunks == 1) return pass.share_out<TaskRunner>(tasks.count(), pass.loop, tasks);

  Arena measure;
  for (const Stream& stream : streams) take_lanes(stream, chunks * tasks.results(), measure);
  const Buffer memory(pass.team.execution.payer, measure.used());
  Arena arena(memory.data());
  for (const Stream& stream : streams) {
    tasks.partial.push_back(take_lanes(stream, chunks * tasks.results(), arena));
  }
  pass.share_out<TaskRunner>(tasks.count(), pass.loop, tasks);
  for (std::size_t s = 0; s < streams.size(); ++s) {
    const ReduceKernels& reducer = *streams[s].reducer;
    const Lanes total = tasks.partial[s];
    for (std::int64_t chunk = 1; chunk < chunks; ++chunk) {
      reducer.merge(total, reducer.advanced(total, chunk * tasks.results()), tasks.results());
    }
    reducer.finish(streams[s].store->data, total, tasks.results());
  }
}

}  // namespace ndfuse::devices::cpu
