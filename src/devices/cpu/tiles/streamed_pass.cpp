// Runs a pass whose reductions are too long for one tile. A thread reduces a chunk tile by tile,
// keeping running results, and the chunks' results are merged in order at the end. The chunks do
// not depend on the number of threads, so the bits do not either.
#include <cstring>
#include <vector>

#include <algorithm>
#include <atomic>

#include "devices/cpu/tiles/pass.hpp"

namespace ndfuse::devices::cpu {
namespace {

using Stream = TileLoop::Stream;

Lanes take_lanes(const Stream& stream, std::int64_t count, Arena& arena) noexcept {
  return {.value = arena.take(count * stream.reducer->value_size),
          .extra = arena.take(count * stream.reducer->extra_size)};
}

/// How the pass is cut up for the threads. A task is one chunk of rows, in
/// one band of columns, of one matrix of the batch.
struct Tasks {
  Streaming shape;
  Partition bands;
  /// The rows of a matrix that one tile takes.
  std::int64_t tile_length;
  /// With several chunks, each stream's results for each of them.
  std::vector<Lanes> partial;
  /// Whether the pass makes nothing but extremes of bools, and so may stop once those are known.
  bool may_stop_early;
  /// If it may, and has one band: for each matrix, the first chunk that need not be finished.
  mutable std::vector<std::atomic<std::int64_t>> needless_from;

  explicit Tasks(const Pass& pass)
      : shape(pass.program),
        may_stop_early(pass.loop.streams.size() == pass.program.stores.size() &&
                       std::ranges::all_of(pass.loop.streams, [](const Stream& each) {
                         return each.settled_by.has_value();
                       })) {
    const std::int64_t group = shape.granule();
    const std::int64_t widest = std::max<std::int64_t>(pass.tile_elements / group, 64);
    bands = {.total = shape.width, .span = shape.width, .piece = std::min(shape.width, widest)};
    tile_length =
        std::clamp(pass.tile_elements / bands.piece / group * group, group, shape.chunk_length);
    if (!may_stop_early || shape.chunks() == 1 || bands.count() > 1) return;
    needless_from = std::vector<std::atomic<std::int64_t>>(shape.batches);
    for (std::atomic<std::int64_t>& chunk : needless_from) chunk = shape.chunks();
  }

  std::int64_t count() const noexcept { return shape.batches * bands.count() * shape.chunks(); }
  std::int64_t results() const noexcept { return shape.batches * shape.width; }
};

/// One thread's state for `Pass::share_out`.
class TaskRunner {
 public:
  TaskRunner(const TileLoop& loop, const Tasks& tasks, Arena& scratch, BlockCache* cache) noexcept
      : streams_(loop.streams),
        tasks_(tasks),
        shape_(tasks.shape),
        worker_(loop, shape_.is_narrow() ? 1 : tasks.tile_length,
                tasks.bands.piece * (shape_.is_narrow() ? tasks.tile_length : 1), scratch, cache),
        lanes_(scratch.take<Lanes>(std::ssize(streams_))) {
    for (std::size_t s = 0; s < streams_.size(); ++s) {
      const Lanes lanes = take_lanes(streams_[s], shape_.abreast * tasks.bands.piece, scratch);
      if (!scratch.only_measures()) lanes_[s] = lanes;
    }
  }

  bool run(Range range, PollCounter& polls) noexcept {
    const std::int64_t bands = tasks_.bands.count();
    for (std::int64_t task = range.begin; task < range.begin + range.count; ++task) {
      const std::int64_t chunk = task / bands;
      if (!run_task(chunk / shape_.chunks(), chunk % shape_.chunks(), tasks_.bands[task % bands],
                    polls)) {
        return false;
      }
    }
    return true;
  }

 private:
  /// Whether stream `s` keeps a single running result, and not one for each row that is abreast.
  bool has_one_lane(std::size_t s) const noexcept {
    return shape_.width == 1 && (streams_[s].by_runs || streams_[s].reducer->take_run != nullptr);
  }

  Tile tile_at(std::int64_t batch, Range rows, Range band) const noexcept {
    if (!shape_.is_narrow()) return {{(batch * shape_.length) + rows.begin, rows.count}, band};
    return {{batch, 1}, {rows.begin * shape_.width, rows.count * shape_.width}};
  }

  bool run_task(std::int64_t batch, std::int64_t chunk, Range band, PollCounter& polls) noexcept {
    const std::int64_t first = chunk * shape_.chunk_length;
    const std::int64_t end = std::min(first + shape_.chunk_length, shape_.length);
    for (std::size_t s = 0; s < streams_.size(); ++s) {
      const std::int64_t abreast = has_one_lane(s) ? 1 : shape_.abreast;
      streams_[s].reducer->start(lanes_[s], abreast * band.count, first / abreast);
    }
    for (std::int64_t row = first; row < end; row += tasks_.tile_length) {
      if (tasks_.may_stop_early && is_settled(batch, chunk, band.count)) break;
      const Range rows = {.begin = row, .count = std::min(tasks_.tile_length, end - row)};
      const std::int64_t ahead = std::min(row + rows.count, shape_.length - rows.count);
      worker_.run(tile_at(batch, rows, band), tile_at(batch, {ahead, rows.count}, band));
      for (std::size_t s = 0; s < streams_.size(); ++s) accumulate(s, rows, band.count);
      if (polls.should_stop_after(rows.count * band.count)) return false;
    }
    const std::int64_t result = (batch * shape_.width) + band.begin;
    for (std::size_t s = 0; s < streams_.size(); ++s) {
      const Stream& stream = streams_[s];
      const ReduceKernels& reducer = *stream.reducer;
      if (!has_one_lane(s)) merge_abreast(stream, lanes_[s]);
      if (tasks_.partial.empty()) {
        reducer.finish(stream.out + (result * stream.out_item), lanes_[s], band.count);
      } else {
        const Lanes kept = reducer.advanced(tasks_.partial[s], (chunk * tasks_.results()) + result);
        std::memcpy(kept.value, lanes_[s].value, band.count * reducer.value_size);
        std::memcpy(kept.extra, lanes_[s].extra, band.count * reducer.extra_size);
      }
    }
    return true;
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
      const auto settles = [&](std::byte lane) { return streams_[s].settled_by == (lane != std::byte{0}) && lane <= std::byte{1}; };
      if (!std::all_of(lanes_[s].value, lanes_[s].value + count, settles)) return false;
    }
    if (is_shared)
      tasks_.needless_from[batch] =
          std::ranges::any_of(streams_, &Stream::gives_position) ? chunk : 0;
    return true;
  }

  void accumulate(std::size_t s, Range rows, std::int64_t width) noexcept {
    const ReduceKernels& reducer = *streams_[s].reducer;
    Rows in = worker_.rows_of(streams_[s].arg);
    if (streams_[s].by_runs) {
      // The runs' results are taken singly, as their grouping would depend on where the tile ends.
      for (std::int64_t done = 0; done < rows.count * streams_[s].item; done += short_row_bytes) {
        reducer.accumulate(lanes_[s], in, 1, 1, 0);
        in.data += streams_[s].item;
      }
      return;
    }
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
  /// For each stream, the running results of the current task.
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
    reducer.finish(streams[s].out, total, tasks.results());
  }
}

}  // namespace ndfuse::devices::cpu
