// Lowers a chain's steps once, and then makes each body from a copy of that. The arithmetic of the
// reductions here is in the order of their kernels in kernels/reductions.cpp.
#include "devices/cpu/codegen/loop_bodies.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "devices/cpu/codegen/transfers.hpp"

namespace ndfuse::devices::cpu {
namespace {

using ops::Reduction;

/// The variable that holds one of a recurrence's carries.
Id carried(VectorCode& code, const Chain& chain, int index) {
  return code.make(Opcode::variable, {}, index,
                   width_of(chain.ports[chain.carries[index].port].dtype));
}

/// Lowers each step when it is first asked for, once for each unrolled row in which it differs.
class Steps {
 public:
  Steps(const Chain& chain, const Kernels& kernels, VectorCode& code)
      : chain_(chain),
        kernels_(kernels.elementwise),
        code_(code),
        rows_(std::max(chain.unrolled_rows, 1)),
        lowered_(chain.program.values.size() * rows_) {}

  Elements at(int index, int row = 0) {
    const ProgramKey::Value& step = chain_.program.values[index];
    if (step.per_result) row = 0;
    Elements& known = lowered_[(index * rows_) + row];
    if (known) return known;
    if (step.kind == Step::Kind::load) {
      const auto carry = std::ranges::find(chain_.carries, step.input, &Chain::Carry::port);
      if (carry == chain_.carries.end()) return known = load_port(code_, chain_, step.input, row);
      return known = {carried(code_, chain_, static_cast<int>(carry - chain_.carries.begin()))};
    }
    const DType dtype = chain_.program.values[step.args[step.args[2] >= 0 ? 1 : 0]].dtype;
    if (step.kind == Step::Kind::reduce)
      return known =
                 ops::gives_position(step.reduction) ? position(step, dtype) : reduced(step, dtype);
    std::array<Elements, 3> args = {};
    for (std::size_t i = 0; i < 3 && step.args[i] >= 0; ++i) args[i] = at(step.args[i], row);
    return known = lower(code_, step, dtype, args, kernels_);
  }

 private:
  Elements combined(const Step& step, DType dtype, Elements a, Elements b) {
    return lower(code_, step, dtype, {a, b}, kernels_);
  }

  /// The four rows from `first` on, combined pairwise.
  Elements group(const Step& step, DType dtype, int first) {
    const auto pair = [&](int row) {
      const Elements a = at(step.args[0], row);
      return combined(step, dtype, a, at(step.args[0], row + 1));
    };
    if (!is_real_float(dtype) || step.reduction <= Reduction::prod) {
      const Elements low = pair(first);
      return combined(step, dtype, low, pair(first + 2));
    }
    // A mask's lanes are NaNs, so it is cheaper to test pairs, and merge the masks in at the end.
    const Opcode better = step.reduction == Reduction::min ? Opcode::min : Opcode::max;
    const auto tested_pair = [&](int row) {
      const Id a = at(step.args[0], row).re;
      const Id b = at(step.args[0], row + 1).re;
      return std::array{code_.make(better, {a, b}), code_.compare(Predicate::unordered, a, b)};
    };
    const auto [low, low_nans] = tested_pair(first);
    const auto [high, high_nans] = tested_pair(first + 2);
    const Id nans = code_.make(Opcode::bit_or, {low_nans, high_nans});
    return {code_.make(Opcode::bit_or, {code_.make(better, {low, high}), nans})};
  }

  /// As `each_column`: the first row, then groups of four, then the rest.
  Elements reduced(const Step& step, DType dtype) {
    if (chain_.is_grouped && rows_ == ReduceKernels::row_group) return group(step, dtype, 0);
    Elements total = at(step.args[0]);
    int row = 1;
    for (; row + ReduceKernels::row_group <= rows_; row += ReduceKernels::row_group)
      total = combined(step, dtype, total, group(step, dtype, row));
    for (; row < rows_; ++row) total = combined(step, dtype, total, at(step.args[0], row));
    return total;
  }

  /// The row of the first NaN, or else of the first extreme.
  Elements position(const Step& step, DType dtype) {
    Id best = at(step.args[0]).re;
    Id where = code_.pattern(0, width_of(dtype));
    for (int row = 1; row < rows_; ++row) {
      const Id x = at(step.args[0], row).re;
      Id wins = lower(code_, step, dtype, {Elements{x}, Elements{best}}, kernels_).re;
      if (is_inexact(dtype)) {
        wins = code_.make(Opcode::bit_or, {wins, code_.compare(Predicate::unordered, x, x)});
        wins = code_.make(Opcode::bit_and, {wins, code_.compare(Predicate::ordered, best, best)});
      }
      where = code_.select(wins, code_.pattern(row, width_of(dtype)), where);
      best = code_.select(wins, x, code_.resized(best, code_.width_of(x)));
    }
    return {code_.resized(where, 8)};
  }

  const Chain& chain_;
  const ops::KernelTable& kernels_;
  VectorCode& code_;
  int rows_;
  std::vector<Elements> lowered_;
};

/// The emitters of `RowSum` and `RowExtreme`. A sum's two variables take its vectors in turn. An
/// extreme's are the best so far, and the mask of the lanes that have met a NaN.
struct Sink {
  Reduction reduction;
  int port;
  int first_variable;

  Id variable(VectorCode& code, int which) const {
    return code.make(Opcode::variable, {}, first_variable + which, code.lane_bytes);
  }
  void assign(VectorCode& code, int which, Id value) const {
    code.make(Opcode::assign, {value}, first_variable + which);
  }

  Id identity(VectorCode& code) const {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (reduction == Reduction::sum) return code.constant(0, code.lane_bytes);
    return code.constant(reduction == Reduction::min ? infinity : -infinity, code.lane_bytes);
  }

  Id combined(VectorCode& code, Id a, Id b) const {
    if (reduction == Reduction::sum) return code.make(Opcode::add, {a, b});
    return code.make(reduction == Reduction::min ? Opcode::min : Opcode::max, {a, b});
  }

  /// Takes one vector, or a pair.
  void take(VectorCode& code, std::span<const Id> vectors) const {
    const bool is_pair = vectors.size() == 2;
    const Id total = combined(code, variable(code, 0),
                              is_pair ? combined(code, vectors[0], vectors[1]) : vectors[0]);
    if (reduction == Reduction::sum && is_pair) {
      assign(code, 0, variable(code, 1));
      return assign(code, 1, total);
    }
    assign(code, 0, total);
    if (reduction == Reduction::sum) return;
    const Id is_nan = code.compare(Predicate::unordered, vectors.front(), vectors.back());
    assign(code, 1, code.make(Opcode::bit_or, {variable(code, 1), is_nan}));
  }

  Id result(VectorCode& code) const {
    return code.make(reduction == Reduction::sum ? Opcode::add : Opcode::bit_or,
                     {variable(code, 0), variable(code, 1)});
  }
};

/// The mask of as many first lanes as a last vector has new elements.
Id as_many_as_are_new(VectorCode& code) {
  std::array<std::uint32_t, 32> words = {};
  std::fill_n(words.begin(), code.lanes * code.lane_bytes / 4, ~0U);
  return code.shifted_table(words);
}

/// A last vector with its new elements moved to the front, and `padding` after them.
Id only_new(VectorCode& code, Id x, Id padding) {
  std::array<std::uint32_t, 32> words = {};
  std::iota(words.begin(), words.end(), 0);
  return code.select(as_many_as_are_new(code),
                     code.make(Opcode::permute, {code.shifted_table(words), x}), padding);
}

/// `rows`, with what the port holds already in the lanes that a last vector computes again.
std::vector<Elements> keeping_old(VectorCode& code, const Chain& chain, int port,
                                  std::vector<Elements> rows) {
  std::array<int, 16> reversed = {};
  std::iota(reversed.rend() - code.lanes, reversed.rend(), 0);
  const Id is_new = code.permuted(as_many_as_are_new(code), reversed);
  for (int row = 0; row < std::ssize(rows); ++row) {
    const Elements old = load_port(code, chain, port, row);
    auto& [re, im] = rows[row];
    re = code.select(is_new, code.resized(re, code.width_of(old.re)), old.re);
    if (old.im >= 0) im = code.select(is_new, im, old.im);
  }
  return rows;
}

/// How many vectors to compute side by side, so that each hides the others' latency. That gains far
/// more than the spills cost, if their values do not all fit in the registers.
int copies_for(const Chain& chain, const VectorCode& code) {
  const auto work = std::ranges::count(code.instructions, false, &Instruction::is_leaf);
  // Unrolled rows are independent already.
  if (chain.is_grouped && work <= 16) return 4;
  if (chain.unrolled_rows != 0) return work > 150 ? 1 : 2;
  if (chain.has_short_rows || work > 400) return 2;
  const int depth = code.depth();
  return depth >= 24 && 3 * depth > work ? 6 : 4;
}

}  // namespace

LoopBodies::LoopBodies(const Chain& chain, const Kernels& kernels)
    : last(chain.lane_bytes(), chain.vector_bytes, pool), start_run(last), end_run(last) {
  VectorCode whole = last;
  const ProgramKey& program = chain.program;
  Steps steps(chain, kernels, whole);
  // Unrolled rows are lowered a row at a time, as a reduction or a store asks for them.
  for (int index = 0; index < std::ssize(program.values); ++index) {
    const ProgramKey::Value& step = program.values[index];
    const bool is_sink = step.kind == Step::Kind::reduce && chain.unrolled_rows == 0;
    if (step.kind != Step::Kind::load && step.per_result && !is_sink) steps.at(index);
  }
  std::vector<Sink> sinks;
  std::vector<Id> sunk;
  std::vector<std::pair<int, std::vector<Elements>>> stored;
  int port = chain.input_count();
  for (const ProgramKey::Output& output : program.outputs) {
    const ProgramKey::Value& step = program.values[output.value];
    if (chain.is_sink(output)) {
      sinks.push_back({step.reduction, port++, std::exchange(variables, variables + 2)});
      sunk.push_back(steps.at(step.args[0]).re);
      continue;
    }
    stored.push_back({port++, {}});
    for (int row = 0; row < (step.per_result ? 1 : chain.unrolled_rows); ++row)
      stored.back().second.push_back(steps.at(output.value, row));
  }

  if (chain.strip_vectors != 0) {
    for (const auto& [index, rows] : stored) store_port(whole, chain, index, rows, true);
    std::vector<Id> next;
    next.reserve(chain.carries.size());
    for (const Chain::Carry& carry : chain.carries) next.push_back(steps.at(carry.value).re);
    finish_recurrence(chain, whole, next);
    return;
  }

  last = whole;
  for (const auto& [index, rows] : stored) {
    store_port(whole, chain, index, rows, true);
    store_port(last, chain, index, chain.is_in_place ? keeping_old(last, chain, index, rows) : rows,
               false);
  }
  const int pressure = whole.pressure(sunk);
  const int copies = chain.row_vectors != 0 ? 2 : copies_for(chain, whole);
  const auto add_whole = [&](int count, int skipped) {
    VectorCode& code = wholes.emplace_back(whole, count).code;
    const std::vector<Id> vectors = code.unroll(chain, count, sunk, skipped);
    const int taken = std::min(count, 2);
    for (std::size_t at = 0; at < vectors.size(); at += taken)
      sinks[at / count].take(code, std::span(vectors).subspan(at, taken));
  };
  for (int done = 0; done < chain.row_vectors; done += 2)
    add_whole(std::min(chain.row_vectors - done, 2), done);
  if (chain.row_vectors == 0) add_whole(copies, 0);
  // A sum takes its vectors in pairs while two are left.
  if (copies > 2 && !sinks.empty()) add_whole(2, 0);
  const std::vector<Id> singles = last.unroll(chain, 1, sunk);
  for (std::size_t s = 0; s < sinks.size(); ++s) {
    const Sink& sink = sinks[s];
    sink.assign(start_run, 0, sink.identity(start_run));
    sink.assign(start_run, 1, start_run.pattern(0, last.lane_bytes));
    sink.take(last, std::array{only_new(last, singles[s], sink.identity(last))});
    store_port(end_run, chain, sink.port, std::array{Elements{sink.result(end_run)}}, false);
  }

  pin_leaves(chain, pressure * copies);
}

void LoopBodies::finish_recurrence(const Chain& chain, VectorCode& body, std::vector<Id> next) {
  // A carry that becomes another is copied first, as the variables are then assigned one by one.
  for (Id& value : next) {
    if (body.instructions[value].opcode == Opcode::variable)
      value = body.make(Opcode::bit_or, {value, value});
  }
  for (int index = 0; index < std::ssize(next); ++index) {
    const int port = chain.carries[index].port;
    body.make(Opcode::assign, {next[index]}, index);
    start_run.make(Opcode::assign, {load_port(start_run, chain, port, 0).re}, index);
    store_port(end_run, chain, port, std::array{Elements{carried(end_run, chain, index)}}, false);
  }
  const int pressure = body.pressure({});
  for (VectorCode* code : {&body, &start_run, &end_run})
    code->unroll(chain, chain.strip_vectors, {});
  wholes.emplace_back(body, chain.strip_vectors);
  variables = static_cast<int>(next.size()) * chain.strip_vectors;
  pin_leaves(chain, pressure * chain.strip_vectors);
}

void LoopBodies::pin_leaves(const Chain& chain, int pressure) {
  // A repair has four operands and a result.
  const int room = usable_registers(chain) - variables - std::max(pressure + 2, 5);
  for (const auto& [code, count] : wholes) {
    for (const Instruction& leaf : code.instructions) {
      const bool stays = leaf.is_invariant() ||
                         (leaf.opcode == Opcode::load && chain.ports[leaf.place.port].repeats);
      if (stays && std::ssize(pinned) < room && std::ranges::count(pinned, leaf) == 0)
        pinned.push_back(leaf);
    }
  }
}

}  // namespace ndfuse::devices::cpu
