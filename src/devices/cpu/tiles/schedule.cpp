// Each step first gets the earliest phase that its operands allow. Then the steps of chains move to
// the latest that their readers allow, so that fewer values have to pass through scratch.
#include "devices/cpu/tiles/schedule.hpp"

#include <algorithm>

#include "core/tuning.hpp"
#include "devices/cpu/tiles/tiling.hpp"

namespace ndfuse::devices::cpu {
namespace {

using ops::Reduction;
using Style = ReducedAxes::Style;

bool is_computed(const Step& step) { return step.args[0] >= 0; }

class Scheduler {
 public:
  Scheduler(const Program& program, Schedule& schedule)
      : program_(program), steps_(program.steps), schedule_(schedule), turns_(schedule.turns) {}

  void classify() {
    turns_.resize(steps_.size());
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      bool in_line =
          program_.reduced.is_resident() &&
          (!step.has_strides() || program_.is_per_result(program_.inputs[step.input].strides));
      for (const int arg : step.args) {
        if (arg < 0) continue;
        ++turns_[arg].readers;
        in_line = in_line && (turns_[arg].is_in_line || step.kind == Step::Kind::reduce);
      }
      turns_[index].is_in_line = in_line;
    }
    for (const Step& step : steps_) {
      if (step.kind == Step::Kind::reduce && only_widens(step))
        turns_[step.args[0]].is_skipped = true;
    }
  }

  void form_chains(Target target) {
    // A row in the style of rows is never padded, so it has to fill a vector.
    const bool has_short_rows =
        program_.reduced.style == Style::rows && product(program_.reduced.extents) < 16;
    if (target == Target::avx512 && !has_short_rows) schedule_.vector_bytes = 64;
    if (can_unroll()) schedule_.unrolled_rows = static_cast<int>(product(program_.reduced.extents));
    schedule_.is_grouped = can_group();
    if (schedule_.unrolled_rows != 0 || schedule_.is_grouped) {
      for (std::size_t index = 0; index < steps_.size(); ++index)
        turns_[index].is_in_chain = is_computed(steps_[index]);
    } else {
      // A sink's partial results have to be vectors of the kernels' own size.
      assign_earliest(target == Target::avx512 && has_short_rows ? 0 : lane_bytes());
      move_to_latest();
    }
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      for (const int arg : steps_[index].args) {
        if (arg < 0 || !turns_[index].is_in_chain) continue;
        ++turns_[arg].chain_readers;
        if (turns_[arg].is_in_chain && turns_[arg].phase == turns_[index].phase)
          ++turns_[arg].own_chain_readers;
      }
    }
  }

 private:
  /// Whether the reduction is a sum of a cast that only it reads, and can read that cast's operand.
  bool only_widens(const Step& reduce) const {
    const int index = reduce.args[0];
    const Step& step = steps_[index];
    if (reduce.reduction != Reduction::sum || step.kind != Step::Kind::cast ||
        !is_integer(step.dtype) || turns_[index].readers != 1 ||
        program_.reduced.style == Style::columns || program_.reduced.inner_rank != 0)
      return false;
    const DType narrow = program_.operand_dtype(step);
    return !is_inexact(narrow) && itemsize(narrow) < 8 &&
           std::ranges::count(program_.stores, index, &Binding::step) == 0;
  }

  bool emits(const Step& step) const { return has_emitter(step, program_.operand_dtype(step)); }

  /// Whether the whole program can be one chain, with the rows of its short reductions unrolled.
  bool can_unroll() const {
    constexpr std::int64_t most_rows = 16;
    constexpr std::int64_t most_work = 1024;
    const std::int64_t rows = product(program_.reduced.extents);
    return program_.reduced.style == Style::columns && rows <= most_rows &&
           rows * program_.cost() <= most_work &&
           std::ranges::all_of(steps_,
                               [&](const Step& step) { return !is_computed(step) || emits(step); });
  }

  /// Whether the whole program can be one chain that combines groups of rows of a wide matrix. That
  /// saves three quarters of the trips through scratch, which only light work would notice.
  bool can_group() const {
    constexpr int most_work = 24;
    const auto fits = [&](const Step& step) {
      if (step.kind != Step::Kind::reduce) return !is_computed(step) || emits(step);
      return emits(step) && !ops::gives_position(step.reduction) && !is_complex(step.dtype) &&
             itemsize(step.dtype) >= 4;
    };
    const auto is_reduced = [&](const Binding& store) {
      return steps_[store.step].kind == Step::Kind::reduce;
    };
    return program_.reduced.style == Style::streamed && !Streaming(program_).is_narrow() &&
           program_.cost() <= most_work && std::ranges::count_if(steps_, is_computed) > 1 &&
           std::ranges::all_of(steps_, fits) && std::ranges::all_of(program_.stores, is_reduced);
  }

  /// The widest real number that an op or a cast in a chain may take or give.
  std::int64_t lane_bytes() const {
    std::int64_t widest = 4;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      if (!is_computed(step) || turns_[index].is_skipped) continue;
      if (step.kind == Step::Kind::reduce ? !is_real_float(step.dtype) : turns_[index].is_in_line)
        continue;
      widest = std::max({widest, itemsize(real_part(step.dtype)),
                         itemsize(real_part(program_.operand_dtype(step)))});
    }
    return widest;
  }

  /// Whether a reduction can be a sink of a chain whose lanes have so many `bytes`.
  bool can_sink(const Step& step, std::int64_t bytes) const {
    const Schedule::Turn& operand = turns_[step.args[0]];
    const bool is_along_rows =
        program_.reduced.style != Style::columns && program_.reduced.inner_rank == 0;
    // What is in memory already is worth a chain only if that reads it once for several steps.
    return is_along_rows && is_real_float(step.dtype) && itemsize(step.dtype) == bytes &&
           step.reduction != Reduction::prod &&
           (operand.is_in_chain || (!is_computed(steps_[step.args[0]]) && operand.readers > 1));
  }

  void assign_earliest(std::int64_t sink_bytes) {
    std::vector<int> sinks(steps_.size() + 1);
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      Schedule::Turn& turn = turns_[index];
      if (step.kind == Step::Kind::reduce) {
        turn.is_in_chain =
            can_sink(step, sink_bytes) && sinks[turns_[step.args[0]].phase]++ < most_sinks;
      } else {
        turn.is_in_chain = is_computed(step) && !turn.is_in_line && !turn.is_skipped && emits(step);
      }
      for (const int arg : step.args) {
        if (arg < 0 || !is_computed(steps_[arg])) continue;
        const bool comes_after_chain =
            !turns_[arg].is_in_chain || steps_[arg].kind == Step::Kind::reduce;
        turn.phase = std::max(turn.phase,
                              turns_[arg].phase + (turn.is_in_chain && comes_after_chain ? 1 : 0));
      }
      schedule_.phases = std::max(schedule_.phases, turn.phase + 1);
    }
  }

  void move_to_latest() {
    std::vector<int> latest(steps_.size(), schedule_.phases - 1);
    for (std::size_t index = steps_.size(); index-- > 0;) {
      Schedule::Turn& turn = turns_[index];
      if (turn.is_in_chain && steps_[index].kind != Step::Kind::reduce) turn.phase = latest[index];
      for (const int arg : steps_[index].args) {
        if (arg >= 0) latest[arg] = std::min(latest[arg], turn.phase);
      }
    }
  }

  const Program& program_;
  const ListedVector<Step>& steps_;
  Schedule& schedule_;
  std::vector<Schedule::Turn>& turns_;
};

}  // namespace

Schedule::Schedule(const Program& program, Target target, bool generates) {
  Scheduler scheduler(program, *this);
  scheduler.classify();
  if (generates) scheduler.form_chains(target);
}

bool is_worth_generating(const Program& program) {
  // A chain gives each element four bytes or more, so the kernels of narrow integers are faster.
  const auto is_wide = [&](const Step& step) {
    return is_computed(step) &&
           (itemsize(program.operand_dtype(step)) >= 4 || is_inexact(step.dtype));
  };
  return product(program.extents) >= tuning.generated_elements &&
         std::ranges::any_of(program.steps, is_wide);
}

}  // namespace ndfuse::devices::cpu
