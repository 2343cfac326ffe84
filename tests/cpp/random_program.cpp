#include "random_program.hpp"

#include "core/text.hpp"

namespace ndfuse::test {
namespace {

class RandomProgram {
 public:
  RandomProgram(int seed, std::int64_t most_elements, bool exact)
      : random_(seed), most_elements_(most_elements), exact_(exact) {}

  ProgramResults run() {
    constexpr int statements = 24;
    keep("input", random_.array(random_.shape(most_elements_), random_.dtype(), true));
    for (int i = 0; i < statements; ++i) {
      try {
        statement();
      } catch (const DTypeError&) {
        results_.listing += "refused\n";
      }
    }
    if (random_.one_in(2)) eval(results_.arrays);
    return results_;
  }

 private:
  void keep(std::string_view what, const Array& x) {
    results_.listing += text(what, " -> ", x.dtype(), x.shape(), x.strides(), '\n');
    results_.arrays.push_back(x);
  }

  void statement() {
    std::vector<Array>& live = results_.arrays;
    const Array x = random_.one_in(2) ? live.back() : random_.pick(live);
    results_.listing += text(x.dtype(), x.shape(), ": ");
    switch (random_.below(12)) {
      case 0: return keep("view", view(x));
      case 1: return keep("astype", astype(x, random_.dtype()));
      case 2: return keep("reduce", reduce(x, random_.one_in(2)));
      case 3: return keep("op with own reduction", elementwise(x, reduce(x, true)));
      case 4: return keep("reduce op", reduce(elementwise(x, partner(x)), false));
      case 5: return write(x);
      case 6:
        results_.listing += "drop or eval\n";
        if (live.size() > 2) live.erase(live.begin() + random_.below(std::ssize(live)));
        if (random_.one_in(3)) eval(x);
        return;
      default: return keep("op", elementwise(x, partner(x)));
    }
  }

  Array view(const Array& x) {
    const std::size_t rank = x.shape().size();
    if (random_.one_in(3)) return permute_dims(x, random_.permutation(rank));
    if (random_.one_in(3)) return reshape(x, select(x.shape(), random_.permutation(rank)));
    std::vector<Index> part;
    part.reserve(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      part.emplace_back(random_.pick<Slice>(
          {slice(), slice(1, none), slice(none, none, -1), slice(none, none, 2)}));
    }
    return x.index(part);
  }

  /// Something that broadcasts to the shape of `x`, and often shares its storage.
  Array partner(const Array& x) {
    for (const Array& other : results_.arrays) {
      if (other.shape() == x.shape() && random_.one_in(3)) return other;
      if (other.T().shape() == x.shape() && random_.one_in(4)) return other.T();
    }
    if (random_.one_in(4)) return flip(x);
    Shape shape = x.shape();
    for (std::int64_t& extent : shape) extent = random_.one_in(4) ? 1 : extent;
    return random_.array(shape, random_.one_in(4) ? random_.dtype() : x.dtype(), true);
  }

  Op pick_op() {
    if (!random_.one_in(3)) {
      return random_.pick<Op>({Op::add, Op::add, Op::subtract, Op::multiply, Op::multiply,
                               Op::divide, Op::maximum, Op::minimum, Op::abs, Op::square,
                               Op::negative, Op::where});
    }
    while (true) {
      const OpInfo& info = op_table()[random_.below(std::ssize(op_table()))];
      // These two would show the sign of a NaN.
      const bool shows_payload = info.op == Op::signbit || info.op == Op::copysign;
      if (!shows_payload && (!exact_ || info.max_ulp == 0)) return info.op;
    }
  }

  Array elementwise(const Array& x, const Array& other) {
    Op op = pick_op();
    // The maths libraries of the CPU and the GPU round these differently.
    const bool takes_root = op == Op::sqrt || op == Op::abs || op == Op::sign;
    if (exact_ && takes_root && (is_complex(x.dtype()) || is_complex(other.dtype()))) op = Op::conj;
    const OpInfo& info = ops::row(op).info;
    results_.listing += text(info.name, ' ');
    if (info.arity == 3) return selection(x, other);
    std::array<Operand, 2> operands = {x, random_.one_in(5) ? Operand(3) : Operand(other)};
    if (info.arity == 2 && random_.one_in(2)) std::swap(operands[0], operands[1]);
    return ndfuse::apply(info.op, std::span(operands).first(info.arity));
  }

  Array selection(const Array& x, const Array& other) {
    const auto any_of_them = [&] { return random_.pick<Operand>({x, other, 2}); };
    const auto test =
        random_.pick<Op>({Op::less, Op::less_equal, Op::greater, Op::greater_equal, Op::equal});
    const std::array<Operand, 4> operands = {x, any_of_them(), any_of_them(), any_of_them()};
    Array condition = ndfuse::apply(test, std::span(operands).first(2));
    if (random_.one_in(5)) keep("condition", condition);
    return where(std::move(condition), operands[2], operands[3]);
  }

  Array reduce(const Array& x, bool keepdims) {
    Dims axes = random_.permutation(x.shape().size());
    while (axes.size() > 1 && !random_.one_in(3)) axes.pop_back();
    const std::int64_t choice = x.size() == 0 ? 0 : random_.below(exact_ ? 7 : 10);
    results_.listing += text("reduction ", choice, " over ", axes, ' ');
    const ReduceOptions over = {.axis = axes, .keepdims = keepdims};
    const SumOptions summed = {.axis = axes, .keepdims = keepdims};
    const ArgOptions along = {axes.size() == 1 ? std::optional(axes[0]) : none, keepdims};
    const bool rounds = exact_ && is_inexact(x.dtype());
    switch (choice) {
      case 0:
      case 1: return rounds ? count_nonzero(x, over) : sum(x, summed);
      case 2: return rounds ? any(x, over) : prod(x, summed);
      // Adding zero hides which of two zeros was chosen.
      case 3: return exact_ ? min(x, over) + false : min(x, over);
      case 4: return exact_ ? max(x, over) + false : max(x, over);
      case 5: return argmin(x, along);
      case 6: return argmax(x, along);
      case 7: return stddev(x, {.axis = axes, .keepdims = keepdims});
      default: return mean(x, over);
    }
  }

  void write(const Array& x) {
    const Array part = random_.one_in(2) ? x : view(x);
    if (random_.one_in(3)) part += partner(part);
    else part.assign(random_.one_in(3) ? partner(part) : elementwise(part, partner(part)));
    results_.listing += text("write to ", part.shape(), part.strides(), '\n');
  }

  Random random_;
  std::int64_t most_elements_;
  bool exact_;
  ProgramResults results_;
};

}  // namespace

ProgramResults run_random_program(int seed, std::int64_t most_elements, bool exact) {
  ProgramResults results = RandomProgram(seed, most_elements, exact).run();
  for (auto x = results.arrays.rbegin(); x != results.arrays.rend(); ++x) eval(*x);
  return results;
}

testing::AssertionResult same_bits(const ProgramResults& actual, const ProgramResults& expected) {
  if (actual.listing != expected.listing) {
    return testing::AssertionFailure() << actual.listing << "\nis not\n" << expected.listing;
  }
  for (std::size_t i = 0; i < actual.arrays.size(); ++i) {
    if (auto same = same_bits(actual.arrays[i], expected.arrays[i]); !same) {
      return same << ", in live array " << i << " of\n" << actual.listing;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace ndfuse::test
