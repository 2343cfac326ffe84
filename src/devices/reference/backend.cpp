// Interprets a program point by point, with no tiles, vectors or threads, so that it is plainly
// right rather than fast.
#include "devices/reference/backend.hpp"

#include <complex>
#include <cstring>
#include <vector>

#include "devices/cpu/block_cache.hpp"

namespace ndfuse::devices::reference {
namespace {

using ops::Reduction;

/// Steps the axes `[first, last)` of `point` in C order. Returns false once they have all wrapped
/// round to zero.
bool advance(Dims& point, const Dims& extents, std::size_t first, std::size_t last) {
  for (std::size_t axis = last; axis-- > first;) {
    if (++point[axis] < extents[axis]) return true;
    point[axis] = 0;
  }
  return false;
}

/// The scalar body of `op`, on one element of each operand.
Cell call(Op op, DType dtype, const Cell& a, const Cell& b) {
  Cell result;
  ops::plain_kernels().op(op, dtype)(result.bytes, a.bytes, b.bytes, nullptr, 1);
  return result;
}

/// Whether a comparison or test, such as `less` or `isnan`, is true.
bool holds(Op op, DType dtype, const Cell& a, const Cell& b = {}) {
  return call(op, dtype, a, b) != Cell{};
}

/// One reduction in progress.
class Accumulator {
 public:
  Accumulator(Reduction reduction, DType dtype) : reduction_(reduction), dtype_(dtype) {}

  void take(const Cell& value) {
    if (sums_floats()) {
      const Scalar term = ops::to_scalar(value.bytes, dtype_);
      total_ += std::complex<long double>(term.real(), term.imag());
    } else if (count_ == 0) {
      value_ = value;
    } else if (ops::gives_position(reduction_)) {
      // The first NaN wins, or else the first of the best.
      const Op better = reduction_ == Reduction::argmin ? Op::less : Op::greater;
      if (!holds(Op::isnan, dtype_, value_) &&
          (holds(Op::isnan, dtype_, value) || holds(better, dtype_, value, value_))) {
        value_ = value;
        position_ = count_;
      }
    } else {
      // In the order of `Reduction`.
      constexpr std::array combiners = {Op::add, Op::multiply, Op::minimum, Op::maximum};
      value_ = call(combiners.at(static_cast<std::size_t>(reduction_)), dtype_, value_, value);
    }
    ++count_;
  }

  Cell result() const {
    if (ops::gives_position(reduction_)) return ops::to_cell("reduce", position_, int64);
    if (!sums_floats()) return value_;
    return ops::to_cell("reduce", is_complex(dtype_) ? Scalar(total_) : total_.real(), dtype_);
  }

 private:
  bool sums_floats() const { return reduction_ == Reduction::sum && is_inexact(dtype_); }

  Reduction reduction_;
  DType dtype_;
  Cell value_;
  std::complex<long double> total_;
  std::int64_t position_ = 0;
  std::int64_t count_ = 0;
};

/// Runs one program. For each point of the kept axes, it sweeps the reduced axes once for each
/// reduction, in the order of the steps, and then once more to store.
class Interpreter {
 public:
  Interpreter(const Program& program, ContextState& payer)
      : program_(program),
        cache_(program, payer, 1),
        point_(Dims::filled(program.extents.size(), 0)),
        values_(program.steps.size()) {}

  void run() {
    do {
      for (std::size_t index = 0; index < values_.size(); ++index) {
        if (program_.steps[index].kind == Step::Kind::reduce) reduce(index);
      }
      do {
        compute_steps_before(values_.size());
        store(false);
      } while (advance_reduced());
      store(true);
    } while (advance(point_, program_.extents, 0, program_.kept_rank()));
    cache_.throw_if_failed();
  }

 private:
  bool advance_reduced() {
    return advance(point_, program_.extents, program_.kept_rank(), point_.size());
  }

  std::int64_t offset(const Strides& strides) const {
    std::int64_t total = 0;
    for (std::size_t axis = 0; axis < point_.size(); ++axis) total += point_[axis] * strides[axis];
    return total;
  }

  void reduce(std::size_t index) {
    const Step& step = program_.steps[index];
    Accumulator accumulator(step.reduction, program_.operand_dtype(step));
    do {
      compute_steps_before(index);
      accumulator.take(values_[step.args[0]]);
    } while (advance_reduced());
    values_[index] = accumulator.result();
  }

  void compute_steps_before(std::size_t end) {
    for (std::size_t index = 0; index < end; ++index)
      compute(program_.steps[index], values_[index]);
  }

  const std::byte* element_of(const Binding& load) {
    const std::byte* const address = load.data + (offset(load.strides) * itemsize(load.dtype));
    if (load.blocks == nullptr) return address;
    const cpu::BlockCache::Decoded block = cache_.holding(*load.blocks, address);
    return block.data + (address - block.begin);
  }

  void compute(const Step& step, Cell& value) {
    const auto arg = [&](int i) {
      return step.args[i] < 0 ? nullptr : values_[step.args[i]].bytes;
    };
    const auto input = [&]() -> const Binding& { return program_.inputs[step.input]; };
    switch (step.kind) {
      case Step::Kind::load:
        std::memcpy(value.bytes, element_of(input()), itemsize(step.dtype));
        break;
      case Step::Kind::position:
        value = ops::to_cell("position", input().offset + offset(input().strides), int64);
        break;
      case Step::Kind::constant: value = input().constant; break;
      case Step::Kind::apply:
        ops::plain_kernels().op(step.op, program_.operand_dtype(step))(value.bytes, arg(0), arg(1),
                                                                       arg(2), 1);
        break;
      case Step::Kind::cast:
        value = ops::cast_cell(values_[step.args[0]], step.dtype, program_.operand_dtype(step));
        break;
      case Step::Kind::call:
        (*step.function)(value.bytes, std::array<const void*, 3>{arg(0), arg(1), arg(2)}.data(), 1);
        break;
      case Step::Kind::reduce: break;
    }
  }

  /// Writes the stores that have one element for each result, or else those that have one for each
  /// point.
  void store(bool per_result) const {
    for (const Binding& store : program_.stores) {
      if (program_.is_per_result(store.strides) != per_result) continue;
      const std::int64_t item = itemsize(store.dtype);
      std::memcpy(store.data + (offset(store.strides) * item), values_[store.step].bytes, item);
    }
  }

  const Program& program_;
  cpu::BlockCache cache_;
  /// The current index on each axis of the loop.
  Dims point_;
  /// Each step's value at `point_`. A reduction keeps its result throughout the later sweeps.
  std::vector<Cell> values_;
};

}  // namespace

void ReferenceBackend::run(const Program& program, const Execution& execution) {
  Interpreter(program, execution.payer).run();
}

}  // namespace ndfuse::devices::reference
