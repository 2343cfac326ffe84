// Writes a kernel's text from its key. In the text, step 3 has the parameter p3 with strides p3_0,
// p3_1, ..., the value v3, the loaded pack in3 and the reducer r3. Store 0 has the pointer q0 with
// strides q0_0, ... The loop's indices are i0, i1, ..., and its lengths n0, n1, ...
#include "devices/cuda/codegen/source.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cuda {
namespace {

using Kind = Step::Kind;
using Style = ReducedAxes::Style;
using ops::Reduction;

std::string reducer_of(Reduction reduction, DType dtype) {
  const std::string type = type_of(dtype);
  if (reduction == Reduction::sum) {
    return text(is_complex(dtype) ? "ComplexSum<" : "Sum<", type_of(real_part(dtype)), '>');
  }
  if (reduction == Reduction::prod && is_inexact(dtype)) return text("Product<", type, '>');
  // In the order of `Reduction`.
  constexpr std::array bodies = {"add", "multiply", "minimum", "maximum", "less", "greater"};
  return text(ops::gives_position(reduction) ? "Position<" : "Running<", type,
              ", scalar::", bodies.at(static_cast<std::size_t>(reduction)), '<', type, ">>");
}

/// Writes the kernels of one key. A *sweep* is one loop over a result's elements along the reduced
/// axes. A value's *stage* is the number of sweeps that must end before it can be computed: in `x -
/// max(x)`, the load has stage 0, and the maximum and the difference have stage 1.
class Writer {
 public:
  explicit Writer(const KernelKey& key)
      : key_(key),
        program_(key.program),
        last_(program_.rank - 1),
        packed_(program_.rank - program_.kept_rank <= 1) {
    for (const ProgramKey::Value& value : program_.values) {
      int stage = 0;
      for (const int arg : value.args) stage = std::max(stage, arg >= 0 ? stages_[arg] : 0);
      stages_.push_back(stage + (value.kind == Kind::reduce ? 1 : 0));
    }
  }

  std::string write() {
    line(R"(#include "devices/cuda/kernels/prelude.hpp")");
    line("using namespace ndfuse;");
    line("using namespace ndfuse::kernels;");
    line("using Index = ", key_.wide ? "std::int64_t;" : "int;");
    line("constexpr int pack = ", key_.pack, ';');
    if (program_.style == Style::none) write_elementwise();
    else write_reduction();
    if (program_.style == Style::streamed) write_finish();
    return std::move(out_);
  }

 private:
  template <class... Parts>
  void line(const Parts&... parts) {
    out_ += text(std::string(2 * depth_, ' '), parts..., '\n');
  }
  template <class... Parts>
  void open(const Parts&... parts) {
    line(parts..., " {");
    ++depth_;
  }
  void close() {
    --depth_;
    line('}');
  }

  int value_count() const { return static_cast<int>(program_.values.size()); }
  std::string type(int index) const { return type_of(program_.values[index].dtype); }
  std::string reducer(int index) const {
    const ProgramKey::Value& value = program_.values[index];
    return reducer_of(value.reduction, program_.values[value.args[0]].dtype);
  }

  /// The reductions whose results are ready after `stage` sweeps.
  std::vector<int> reductions(int stage) const {
    std::vector<int> found;
    for (int index = 0; index < value_count(); ++index) {
      if (program_.values[index].kind == Kind::reduce && stages_[index] == stage)
        found.push_back(index);
    }
    return found;
  }

  /// Writes a kernel's parameters, in the order of `Schedule::launch`, and opens the loop by which
  /// a grid of limited size covers all the `threads`.
  void open_kernel(const char* name, const char* geometry) {
    std::string list = text("Index threads, ", geometry);
    const auto add_indices = [&](const std::string& prefix) {
      for (int axis = 0; axis < program_.rank; ++axis) list += text(", Index ", prefix, axis);
    };
    add_indices("n");
    for (int index = 0; index < value_count(); ++index) {
      const Kind kind = program_.values[index].kind;
      if (kind == Kind::constant || kind == Kind::position)
        list += text(",\n    ", type(index), " p", index);
      if (kind == Kind::load) list += text(",\n    const ", type(index), "* p", index);
      if (kind == Kind::load || kind == Kind::position) add_indices(text('p', index, '_'));
      if (kind == Kind::reduce && program_.style == Style::streamed) {
        list += text(",\n    ", reducer(index), "* p", index);
      }
    }
    for (std::size_t o = 0; o < program_.outputs.size(); ++o) {
      list += text(",\n    ", type(program_.outputs[o].value), "* q", o);
      add_indices(text('q', o, '_'));
    }
    open(R"(extern "C" __global__ void __launch_bounds__(block_threads) )", name, "(\n    ", list,
         ')');
    open(
        "for (Index start = block_start<Index>(); start < threads; start += "
        "grid_threads<Index>())");
  }

  void close_kernel() {
    close();
    close();
  }

  /// Defines the indices of the axes from `first` up to `end`. The kernel's variable `rest` holds
  /// their combined position in C order.
  void unravel(int first, int end) {
    for (int axis = end - 1; axis > first; --axis)
      line("const Index i", axis, " = split(rest, n", axis, ");");
    if (first < end) line("const Index i", first, " = rest;");
  }

  /// The expression for an operand's offset in elements, counting only the axes before `end`.
  static std::string offset(char letter, std::size_t number, int end) {
    std::string sum;
    for (int axis = 0; axis < end; ++axis)
      sum += text(axis == 0 ? "i" : " + i", axis, " * ", letter, number, '_', axis);
    return sum.empty() ? "0" : sum;
  }

  void define(int index) {
    const ProgramKey::Value& value = program_.values[index];
    const bool from_pack = packed_ && !value.per_result;
    const std::string place =
        offset('p', index, value.per_result ? program_.kept_rank : program_.rank);
    std::string args;
    for (const int arg : value.args) args += arg >= 0 ? text(args.empty() ? "v" : ", v", arg) : "";
    std::string formula;
    switch (value.kind) {
      case Kind::constant: formula = text('p', index); break;
      case Kind::load:
        formula = from_pack ? text("in", index, value.stride == StrideKind::zero ? "" : ".at[e]")
                            : text('p', index, '[', place, ']');
        break;
      case Kind::position:
        formula = text('p', index, " + (", place, ')',
                       from_pack ? text(" + std::int64_t{e} * p", index, '_', last_) : "");
        break;
      case Kind::apply:
        formula = text("scalar::", ops::row(value.op).info.name, '(', args, ')');
        break;
      case Kind::cast:
        formula = value.dtype == bool_ ? text("scalar::is_nonzero(", args, ')')
                                       : text("scalar::cast<", type(index), ">(", args, ')');
        break;
      case Kind::reduce: formula = text('r', index, ".result()"); break;
      case Kind::call: throw DeviceError("a function of the application's cannot run on a GPU");
    }
    // A constant that was cast when the program was made is left with no reader.
    line(value.kind == Kind::constant ? "[[maybe_unused]] const " : "const ", type(index), " v",
         index, " = ", formula, ';');
  }

  void define_per_result(int stage) {
    for (int index = 0; index < value_count(); ++index) {
      if (program_.values[index].per_result && stages_[index] == stage) define(index);
    }
  }

  /// The values that vary along the reduced axes, and that the reductions `reduced` need, or with
  /// `stores`, that the stores need. They are in the order of the steps.
  std::vector<int> needed_by(const std::vector<int>& reduced, bool stores) const {
    std::vector<bool> needed(value_count());
    for (const int index : reduced) needed[program_.values[index].args[0]] = true;
    for (const ProgramKey::Output& output : program_.outputs) {
      if (stores && !output.per_result) needed[output.value] = true;
    }
    std::vector<int> found;
    for (int index = value_count(); index-- > 0;) {
      if (!needed[index] || program_.values[index].per_result) continue;
      found.insert(found.begin(), index);
      for (const int arg : program_.values[index].args) {
        if (arg >= 0) needed[arg] = true;
      }
    }
    return found;
  }

  /// The arguments of a pack's load or store: its address, its stride unless that is 1, and
  /// `count`.
  std::string pack_place(char letter, std::size_t number, StrideKind stride) const {
    if (stride == StrideKind::unit)
      return text(letter, number, " + (", offset(letter, number, last_), " + i", last_, "), count");
    return text(letter, number, " + (", offset(letter, number, program_.rank), "), ", letter,
                number, '_', last_, ", count");
  }

  void load_pack(int index) {
    const StrideKind stride = program_.values[index].stride;
    if (stride == StrideKind::zero)
      return line("const auto in", index, " = p", index, '[', offset('p', index, last_), "];");
    line("const auto in", index,
         stride == StrideKind::unit ? " = load_adjacent" : " = load_strided", "<pack>(",
         pack_place('p', index, stride), ");");
  }

  /// Writes the work on one pack, of `count` elements. Over several reduced axes the elements need
  /// not be evenly spaced, so each is then addressed by itself. All loads come before any store,
  /// since a store may be in place.
  void write_pack(const std::vector<int>& reduced, bool stores) {
    const std::vector<int> needed = needed_by(reduced, stores);
    std::vector<std::size_t> stored;
    for (std::size_t o = 0; stores && o < program_.outputs.size(); ++o) {
      if (!program_.outputs[o].per_result) stored.push_back(o);
    }
    for (const int index : needed) {
      if (packed_ && program_.values[index].kind == Kind::load) load_pack(index);
    }
    for (const int index : reduced)
      line("Terms<", type(program_.values[index].args[0]), "> terms", index, " = {};");
    for (const std::size_t o : stored) {
      if (packed_) line("Pack<", type(program_.outputs[o].value), ", pack> out", o, ';');
    }

    line("#pragma unroll");
    open("for (int e = 0; e < pack; ++e)");
    if (!packed_) {
      line("if (e >= count) continue;");
      line("Index rest = k + e;");
      unravel(program_.kept_rank, program_.rank);
    }
    for (const int index : needed) define(index);
    for (const int index : reduced)
      line("terms", index, ".at[e] = v", program_.values[index].args[0], ';');
    for (const std::size_t o : stored) {
      line(packed_ ? text("out", o, ".at[e]")
                   : text('q', o, '[', offset('q', o, program_.rank), ']'),
           " = v", program_.outputs[o].value, ';');
    }
    close();

    for (const int index : reduced) line('r', index, ".take(terms", index, ", count, k);");
    for (const std::size_t o : stored) {
      const StrideKind stride = program_.outputs[o].stride;
      if (!packed_) continue;
      line(stride == StrideKind::unit ? "store_adjacent(" : "store_strided(",
           pack_place('q', o, stride), ", out", o, ");");
    }
  }

  void write_elementwise() {
    open_kernel("pass", "Index tiles_down, Index tiles_across, int row_bits, int pack_bits");
    line("Index rest = start + thread_in_block();");
    line("if (rest >= threads) return;");
    if (program_.rank == 1) {
      line("const Index i0 = rest * pack;");
    } else {
      line("const Index across = split_bits(rest, pack_bits);");
      line("const Index down = split_bits(rest, row_bits);");
      line("const Index i", last_,
           " = ((split(rest, tiles_across) << pack_bits) + across) * pack;");
      line("const Index i", last_ - 1, " = (",
           program_.rank == 2 ? "rest" : "split(rest, tiles_down)", " << row_bits) + down;");
      line("if (i", last_, " >= n", last_, " || i", last_ - 1, " >= n", last_ - 1, ") continue;");
      unravel(0, last_ - 1);
    }
    line("const int count = at_most(n", last_, " - i", last_, ", pack);");
    define_per_result(0);
    write_pack({}, true);
    close_kernel();
  }

  void open_teams(const char* name, const char* chunks) {
    open_kernel(name, "Index results, Index length, Index chunks, int lane_bits");
    line("const Team<Index> team(start + thread_in_block(), results, ", chunks, ", lane_bits);");
    if (program_.kept_rank > 0) line("Index rest = team.result;");
    unravel(0, program_.kept_rank);
  }

  void store_results(const char* condition) {
    for (std::size_t o = 0; o < program_.outputs.size(); ++o) {
      if (!program_.outputs[o].per_result) continue;
      line("if (", condition, ") q", o, '[', offset('q', o, program_.kept_rank), "] = v",
           program_.outputs[o].value, ';');
    }
  }

  /// A reduction that needs another's result takes another sweep, which finds its row in the cache.
  /// Values that vary along the reduced axes are stored in the last sweep.
  void write_reduction() {
    open_teams("pass", "chunks");
    define_per_result(0);
    int sweeps = std::max(std::ranges::max(stages_), 1);
    for (const ProgramKey::Output& output : program_.outputs) {
      if (!output.per_result) sweeps = std::max(sweeps, stages_[output.value] + 1);
    }
    for (int stage = 1; stage <= sweeps; ++stage) {
      const std::vector<int> reduced = reductions(stage);
      for (const int index : reduced) line(reducer(index), " r", index, ';');
      open("for (Index k = team.turn * pack; k < team.share_of(length); k += team.turns * pack)");
      line("const int count = at_most(length - k, pack);");
      if (packed_) line("const Index i", last_, " = k;");
      write_pack(reduced, stage == sweeps);
      close();
      for (const int index : reduced) line("merge_team(r", index, ", team.size);");
      define_per_result(stage);
    }
    if (program_.style == Style::rows) {
      // A result may be stored over an operand that the team's other threads read.
      if (std::ranges::any_of(program_.outputs, &ProgramKey::Output::per_result))
        line("if (team.size > 1) __syncthreads();");
      store_results("team.leads()");
    } else {
      store_results("team.leads() && chunks == 1");
      for (const int index : reductions(1)) {
        line("static_assert(sizeof r", index, " <= reducer_bytes(sizeof(",
             type(program_.values[index].args[0]), ")));");
        line("if (team.leads() && chunks > 1) p", index, "[team.chunk * results + team.result] = r",
             index, ';');
      }
    }
    close_kernel();
  }

  /// The second kernel of a streamed reduction: one team for each result merges its chunks'
  /// reducers.
  void write_finish() {
    open_teams("finish", "1");
    for (const int index : reductions(1)) {
      line(reducer(index), " r", index, ';');
      open("for (Index chunk = team.turn; chunk < team.share_of(chunks); chunk += team.turns)");
      line('r', index, ".merge(p", index, "[chunk * results + team.result]);");
      close();
      line("merge_team(r", index, ", team.size);");
    }
    define_per_result(1);
    store_results("team.leads()");
    close_kernel();
  }

  const KernelKey& key_;
  const ProgramKey& program_;
  /// The index of the loop's last axis.
  int last_;
  /// Whether a pack's elements are evenly spaced, as they are with at most one reduced axis.
  bool packed_;
  /// The stage of each value.
  std::vector<int> stages_;
  std::string out_;
  std::size_t depth_ = 0;
};

std::string step_source(const StepKey& step) {
  std::string parameters;
  std::string arguments;
  for (std::size_t i = 0; i < step.pointers + step.numbers; ++i) {
    parameters += text(i < step.pointers ? ", void* p" : ", std::int64_t p", i);
    arguments += i < step.pointers ? text(", Untyped{p", i, '}') : text(", p", i);
  }
  return text(R"(#include "devices/cuda/kernels/steps.hpp"
using namespace ndfuse;
using namespace ndfuse::kernels;
extern "C" __global__ void __launch_bounds__(block_threads) pass(std::int64_t threads)",
              parameters, R"() {
  std::int64_t i = block_start<std::int64_t>() + thread_in_block();
  for (; i < threads; i += grid_threads<std::int64_t>()) )",
              step.function, "(i", arguments, ");\n}\n");
}

}  // namespace

std::string type_of(DType dtype) {
  if (dtype == bool_) return "std::uint8_t";
  if (is_integer(dtype)) return text("std::", dtype, "_t");
  if (is_half(dtype)) return dtype == float16 ? "Float16" : "BFloat16";
  const char* part = real_part(dtype) == float32 ? "float" : "double";
  return is_complex(dtype) ? text("std::complex<", part, '>') : part;
}

std::string kernel_source(const KernelKey& key) {
  return key.step.function.empty() ? Writer(key).write() : step_source(key.step);
}

}  // namespace ndfuse::devices::cuda
