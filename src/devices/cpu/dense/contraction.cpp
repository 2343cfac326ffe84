// Runs a `ContractionJob`. A task is a range of rows and one *panel* of columns. It packs a block
// of the panel of `b`, which stays in the second-level cache, and runs down the rows with it. The
// kernel reads `a` where it lies, through a table of offsets.
#include <cstring>

#include "devices/cpu/dense/routines.hpp"
#include "devices/cpu/jobs/jobs.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// The offsets in bytes of `count` positions along `axes`, from position `first` on.
void list_offsets(const Layout& axes, std::int64_t item, std::int64_t first, std::int64_t count,
                  std::int64_t* out) noexcept {
  const std::int64_t length = axes.rank() > 0 ? axes.shape.back() : 1;
  const std::int64_t step = axes.rank() > 0 ? axes.strides.back() * item : 0;
  std::array<std::int64_t, max_rank> index = {};
  std::int64_t offset = 0;
  for (std::size_t axis = axes.rank(); axis-- > 0; first /= axes.shape[axis]) {
    index[axis] = first % axes.shape[axis];
    offset += index[axis] * axes.strides[axis] * item;
  }
  const std::size_t last = std::max<std::size_t>(axes.rank(), 1) - 1;
  for (std::int64_t done = 0, place = index[last]; done < count; place = 0) {
    for (; place < length && done < count; ++place, offset += step) out[done++] = offset;
    offset -= length * step;
    for (std::size_t axis = last; axis-- > 0;) {
      offset += axes.strides[axis] * item;
      if (++index[axis] < axes.shape[axis]) break;
      offset -= std::exchange(index[axis], 0) * axes.strides[axis] * item;
    }
  }
}

class Contractor {
 public:
  Contractor(const ir::ContractionJob& job, const Kernels& kernels, int threads)
      : job_(job),
        kernels_(kernels),
        tile_(kernels.products->windows[job.dtype == float64 ? 1 : 0]),
        item_(itemsize(job.dtype)),
        panels_(ceil_div(job.b.cols, tile_.cols)),
        // This fixes the order of the sums, so it depends on the shape alone.
        depth_(ceil_div(job.b.rows, ceil_div(job.b.rows, most_depth))) {
    // Each task packs its panel again, so a task is tall unless the threads would be short of work.
    const std::int64_t rows = job.rows.size();
    std::int64_t ranges = ceil_div(rows, most_height);
    const std::int64_t others = job.groups * panels_;
    while (ranges * others < 4 * threads && ranges * others % threads != 0) ++ranges;
    height_ = round_up(ceil_div(rows, ranges), WindowKernel::rows);
    for (std::size_t i = 0; i < job.epilogue.steps.size(); ++i) {
      Cell number = ops::to_cell("activation", job.epilogue.steps[i].number, job.dtype);
      kernels.copy(item_)({numbers_[i].data(), 0, item_}, {number.bytes, 0, 0}, 1,
                          std::ssize(numbers_[i]) / item_);
    }
  }

  std::int64_t tasks() const noexcept {
    return job_.groups * panels_ * ceil_div(job_.rows.size(), height_);
  }
  std::int64_t scratch_bytes() const noexcept {
    return packed_bytes() + ((depth_ + height_) * std::int64_t{sizeof(std::int64_t)});
  }

  void run(std::int64_t task, std::byte* scratch, const Team& team) const {
    const std::int64_t col = task % panels_ * tile_.cols;
    const std::int64_t group = task / panels_ % job_.groups;
    const std::int64_t top = task / panels_ / job_.groups * height_;
    const std::int64_t height = std::min(height_, job_.rows.size() - top);
    const std::int64_t width = std::min(tile_.cols, job_.b.cols - col);
    const std::int64_t line = round_up(width, tile_.lanes) * item_;
    const std::int64_t out_stride = job_.groups * job_.b.cols * item_;
    const std::int64_t across = ((group * job_.b.cols) + col) * item_;
    auto* const row_offsets = reinterpret_cast<std::int64_t*>(scratch + packed_bytes());
    std::int64_t* const depth_offsets = row_offsets + height_;
    list_offsets(job_.rows, item_, top, height, row_offsets);
    std::fill(row_offsets + height, depth_offsets, row_offsets[0]);
    if (line > width * item_) std::memset(scratch, 0, depth_ * line);
    const Matrices b = job_.b.from(group);
    for (std::int64_t step = 0; step < b.rows && (step == 0 || !team.should_stop());
         step += depth_) {
      const std::int64_t depth = std::min(depth_, b.rows - step);
      list_offsets(job_.depth, item_, step, depth, depth_offsets);
      kernels_.copy(item_)({scratch, line, item_},
                           {b.at(step, col), b.row_stride * item_, b.col_stride * item_}, depth,
                           width);
      for (std::int64_t row = 0; row < height; row += WindowKernel::rows) {
        const Rows out = {job_.out.data + ((top + row) * out_stride) + across, out_stride};
        const Rows bias = {job_.bias.data != nullptr ? job_.bias.data + across : nullptr, 0};
        const std::int64_t rows = std::min(WindowKernel::rows, height - row);
        tile_.multiply({job_.a.data + (group * job_.group_stride * item_), row_offsets + row,
                        depth_offsets, depth, scratch, step == 0 ? bias : out, out, rows, width});
        if (!job_.epilogue.steps.empty() && step + depth == b.rows) finish(out, rows, width);
      }
    }
  }

 private:
  using Tile = std::array<std::byte, WindowKernel::rows * WindowKernel::most_row_bytes>;
  static constexpr std::int64_t most_depth = 768;
  static constexpr std::int64_t most_height = 1024;

  std::int64_t packed_bytes() const noexcept { return depth_ * tile_.cols * item_; }

  /// Applies the epilogue to a tile, whose rows it puts end to end for the kernels.
  void finish(Rows out, std::int64_t rows, std::int64_t width) const {
    alignas(cache_line) Tile given;
    alignas(cache_line) Tile values;
    const Patch place = {out.data, out.stride, item_};
    kernels_.copy(item_)({given.data(), width * item_, item_}, place, rows, width);
    const std::byte* latest = given.data();
    const auto apply = [&](Op op, const Tile& second) {
      kernels_.elementwise.op(op, job_.dtype)(values.data(), std::exchange(latest, values.data()),
                                              second.data(), nullptr, rows * width);
    };
    for (std::size_t i = 0; i < job_.epilogue.steps.size(); ++i)
      apply(job_.epilogue.steps[i].op, numbers_[i]);
    if (job_.epilogue.is_gate) apply(Op::multiply, given);
    kernels_.copy(item_)(place, {values.data(), width * item_, item_}, rows, width);
  }

  /// For each step of the epilogue, a tile that is full of its number.
  alignas(cache_line) std::array<Tile, ir::Epilogue::most_steps> numbers_;
  const ir::ContractionJob& job_;
  const Kernels& kernels_;
  const WindowKernel& tile_;
  std::int64_t item_;
  std::int64_t panels_;
  std::int64_t depth_;
  std::int64_t height_ = 0;
};

}  // namespace

void run_job(const ir::ContractionJob& job, const Kernels& kernels, const Execution& execution) {
  // An addition of a pass takes about as long as so many of the kernel's multiplications.
  constexpr std::int64_t per_addition = 8;
  const std::int64_t work = job.out.bytes / job.b.item * ceil_div(job.b.rows, per_addition);
  const Team team(execution, Workload{.elements = work, .cost = 1});
  const Contractor contractor(job, kernels, team.threads);
  const Scratch scratch(execution.payer, team.threads, contractor.scratch_bytes());
  team.share_out(contractor.tasks(), 1, [&](int worker, std::int64_t task, std::int64_t /*end*/) {
    contractor.run(task, scratch.of(worker), team);
  });
}

}  // namespace ndfuse::devices::cpu
