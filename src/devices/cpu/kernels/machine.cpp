// The register machine: an interpreter that runs a chain of cheap float steps on one block of a
// tile at a time, with an accumulator of up to sixteen vectors in registers. Each op rounds as its
// scalar body does, so a step gives the same bits here as in its own kernel.
#include "devices/cpu/kernels/dispatch.hpp"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/machine.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "devices/cpu/kernels/row_sum.inc"

/// A comparison gives lanes of all ones or all zeros. `Op::positive` stands for a load: it gives
/// `b`.
template <Op op, class V>
HWY_INLINE V compute(V a, V b) {
  const hn::DFromV<V> d;
  if constexpr (op == Op::add) return hn::Add(a, b);
  else if constexpr (op == Op::subtract) return hn::Sub(a, b);
  else if constexpr (op == Op::multiply) return hn::Mul(a, b);
  else if constexpr (op == Op::divide) return hn::Div(a, b);
  else if constexpr (op == Op::maximum)
    return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
  else if constexpr (op == Op::minimum)
    return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
  else if constexpr (op == Op::less) return hn::VecFromMask(d, hn::Lt(a, b));
  else if constexpr (op == Op::less_equal) return hn::VecFromMask(d, hn::Le(a, b));
  else if constexpr (op == Op::square) return hn::Mul(a, a);
  else if constexpr (op == Op::negative) return hn::Neg(a);
  else if constexpr (op == Op::abs) return hn::Abs(a);
  else if constexpr (op == Op::sqrt) return hn::Sqrt(a);
  else return b;
}

/// Hides where a pointer came from. Otherwise the compiler keeps eight offsets in registers, and
/// spills what matters.
template <class T>
HWY_INLINE T* opaque(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

#define NDFUSE_UNROLLED _Pragma("GCC unroll 16")

/// One block of the tile, in registers: `height` rows of `width` whole vectors, from `row` and
/// `col` on. With a `width` of 0, each row is the first `count` lanes of one vector.
template <class T, int height, int width>
struct Accumulator {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  static constexpr int across = width == 0 ? 1 : width;
  static constexpr int vectors = height * across;
  static constexpr std::ptrdiff_t lanes = hn::MaxLanes(D());

  template <bool uniform>
  HWY_INLINE T* start(const Instruction& operand, int down) const {
    const auto [data, stride] = operand.rows;
    const std::int64_t mask = uniform ? -1 : operand.position_mask;
    return reinterpret_cast<T*>(data + ((row & mask) * stride) + (down * stride)) +
           (uniform ? 0 : col & mask);
  }

  /// Calls `visit(held vector, operand's vector)`.
  template <bool uniform, class Visit>
  HWY_INLINE void each(const Instruction& given, Visit visit) {
    const Instruction operand = given;
    NDFUSE_UNROLLED
    for (int down = 0; down < height; ++down) {
      const T* in = uniform ? start<true>(operand, down) : opaque(start<false>(operand, down));
      NDFUSE_UNROLLED
      for (int i = 0; i < across; ++i) {
        visit((down * across) + i, read<uniform>(in, i));
        if constexpr (!uniform) keep_order();
      }
    }
  }

  template <bool uniform>
  HWY_INLINE V read(const T* in, int i) const {
    if constexpr (uniform) return hn::Set(D(), *in);
    else if constexpr (width == 0) return hn::LoadN(D(), in, count);
    else return hn::LoadU(D(), in + (i * lanes));
  }

  template <bool uniform, Op op, bool reversed = false>
  HWY_INLINE void combine(const Instruction& operand) {
    each<uniform>(operand, [this](int i, V other) HWY_ATTR {
      held[i] = reversed ? compute<op>(other, held[i]) : compute<op>(held[i], other);
    });
  }

  template <Op op>
  HWY_INLINE void transform() {
    NDFUSE_UNROLLED
    for (int i = 0; i < vectors; ++i) held[i] = compute<op>(held[i], held[i]);
  }

  template <bool first_uniform, bool second_uniform>
  HWY_INLINE void select(const Instruction& first, Instruction second) {
    V other;
    each<first_uniform>(first, [&](int i, V chosen) HWY_ATTR {
      if (!second_uniform || i % across == 0) {
        other = read<second_uniform>(start<second_uniform>(second, i / across), i % across);
      }
      held[i] = hn::IfVecThenElse(held[i], chosen, other);
    });
  }

  template <bool past_cache>
  HWY_INLINE void store(Instruction result) const {
    NDFUSE_UNROLLED
    for (int down = 0; down < height; ++down) {
      T* out = opaque(start<false>(result, down));
      NDFUSE_UNROLLED
      for (int i = 0; i < across; ++i) {
        const V value = held[(down * across) + i];
        if constexpr (width == 0) hn::StoreN(value, D(), out, count);
        else if constexpr (past_cache) hn::Stream(value, D(), out + (i * lanes));
        else hn::StoreU(value, D(), out + (i * lanes));
        keep_order();
      }
    }
  }

  HWY_INLINE void add_to(RowSum<D>* sums) const {
    NDFUSE_UNROLLED
    for (int i = 0; i < vectors; i += width < 2 ? 1 : 2) {
      if constexpr (width == 0) sums[i].take(hn::IfThenElseZero(hn::FirstN(D(), count), held[i]));
      else if constexpr (width == 1) sums[i].take(held[i]);
      else sums[i / width].take(held[i], held[i + 1]);
    }
  }

  V held[vectors];
  std::int64_t row;
  std::int64_t col;
  std::size_t count;
};

#define NDFUSE_OPERAND_CASES(opcode, ...)                                       \
  case Opcode::opcode: acc.template combine<false, __VA_ARGS__>(*at); continue; \
  case Opcode::opcode##_uniform: acc.template combine<true, __VA_ARGS__>(*at); continue;

/// Runs all but the chain's last instruction on one block, and returns that last one.
template <class Block>
HWY_INLINE const Instruction* run_chain(Block& acc, const Instruction* at) {
  if (HWY_LIKELY(at->opcode == Opcode::load)) acc.template combine<false, Op::positive>(*at);
  else acc.template combine<true, Op::positive>(*at);
  while (true) {
    switch ((++at)->opcode) {
      NDFUSE_OPERAND_CASES(load, Op::positive)
      NDFUSE_OPERAND_CASES(add, Op::add)
      NDFUSE_OPERAND_CASES(multiply, Op::multiply)
      NDFUSE_OPERAND_CASES(subtract, Op::subtract)
      NDFUSE_OPERAND_CASES(subtract_reversed, Op::subtract, true)
      NDFUSE_OPERAND_CASES(divide, Op::divide)
      NDFUSE_OPERAND_CASES(divide_reversed, Op::divide, true)
      NDFUSE_OPERAND_CASES(maximum, Op::maximum)
      NDFUSE_OPERAND_CASES(maximum_reversed, Op::maximum, true)
      NDFUSE_OPERAND_CASES(minimum, Op::minimum)
      NDFUSE_OPERAND_CASES(minimum_reversed, Op::minimum, true)
      NDFUSE_OPERAND_CASES(less, Op::less)
      NDFUSE_OPERAND_CASES(less_equal, Op::less_equal)
      case Opcode::select:
        if ((++at)->opcode == Opcode::otherwise) acc.template select<false, false>(at[-1], *at);
        else acc.template select<false, true>(at[-1], *at);
        continue;
      case Opcode::select_uniform:
        if ((++at)->opcode == Opcode::otherwise) acc.template select<true, false>(at[-1], *at);
        else acc.template select<true, true>(at[-1], *at);
        continue;
      case Opcode::square: acc.template transform<Op::square>(); continue;
      case Opcode::negative: acc.template transform<Op::negative>(); continue;
      case Opcode::abs: acc.template transform<Op::abs>(); continue;
      case Opcode::sqrt: acc.template transform<Op::sqrt>(); continue;
      case Opcode::store: acc.template store<false>(*at); continue;
      case Opcode::end_store:
      case Opcode::end_sum: return at;
      default: __builtin_unreachable();
    }
  }
}

#undef NDFUSE_OPERAND_CASES

struct Span {
  std::int64_t begin;
  std::int64_t end;
};

/// Runs the whole chain on the block at the start of `cols`, and moves `cols` past its whole
/// vectors.
template <class T, int height, int width>
HWY_INLINE void run_block(const Instruction* code, std::int64_t row, Span& cols, bool past_cache,
                          RowSum<hn::ScalableTag<T>>* sums) {
  Accumulator<T, height, width> acc{
      {}, row, cols.begin, static_cast<std::size_t>(cols.end - cols.begin)};
  const Instruction* last = run_chain(acc, code);
  if (last->opcode == Opcode::end_sum) acc.add_to(sums);
  else if (height == 1 && width > 1 && past_cache) acc.template store<true>(*last);
  else acc.template store<false>(*last);
  cols.begin += width * acc.lanes;
}

/// Runs `height` rows at a time, in the widest blocks that fit.
template <class T, int height>
HWY_NOINLINE HWY_FLATTEN void run_rows(std::span<const Instruction> code, Span rows, Span all_cols,
                                       bool past_cache) {
  using D = hn::ScalableTag<T>;
  constexpr std::int64_t lanes = hn::MaxLanes(D());
  constexpr int widest = height == 4 && HWY_TARGET == HWY_AVX3 ? 4 : 8 / height;
  const bool sums_rows = code.back().opcode == Opcode::end_sum;
  RowTotals<D, Adding> totals(reinterpret_cast<T*>(code.back().rows.data) +
                              (sums_rows ? rows.begin : 0));
  for (std::int64_t row = rows.begin; row < rows.end; row += height) {
    RowSum<D> sums[height];
    Span cols = all_cols;
    if constexpr (widest > 2) {
      while (cols.end - cols.begin >= widest * lanes)
        run_block<T, height, widest>(code.data(), row, cols, past_cache, sums);
    }
    if constexpr (widest > 1) {
      while (cols.end - cols.begin >= 2 * lanes)
        run_block<T, height, 2>(code.data(), row, cols, past_cache, sums);
    }
    if (cols.end - cols.begin >= lanes)
      run_block<T, height, 1>(code.data(), row, cols, false, sums);
    if (cols.begin < cols.end) run_block<T, height, 0>(code.data(), row, cols, false, sums);
    if (!sums_rows) continue;
    NDFUSE_UNROLLED
    for (int down = 0; down < height; ++down) totals.add(sums[down].lanes());
  }
  totals.finish();
}

/// The sums of `op(a, b)`, or of its square, over rows of whole vectors. The chains that this
/// replaces are so short that interpreting them would take as long as their work.
template <class T, Op op, bool squares>
HWY_NOINLINE HWY_FLATTEN void sum_terms(Rows a, Rows b, T* out, Span rows, std::int64_t cols) {
  using D = hn::ScalableTag<T>;
  constexpr std::int64_t lanes = hn::MaxLanes(D());
  RowTotals<D, Adding> totals(out + rows.begin);
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const auto* const x = reinterpret_cast<const T*>(a.data + (row * a.stride));
    const auto* const y = reinterpret_cast<const T*>(b.data + (row * b.stride));
    const auto term = [&](std::int64_t i) HWY_ATTR {
      const auto value = compute<op>(hn::LoadU(D(), x + i), hn::LoadU(D(), y + i));
      keep_order();
      return squares ? hn::Mul(value, value) : value;
    };
    RowSum<D> sum;
    const auto take_two = [&](std::int64_t i) HWY_ATTR {
      const auto first = term(i);
      sum.take(first, term(i + lanes));
    };
    std::int64_t col = 0;
    for (; col + (4 * lanes) <= cols; col += 4 * lanes) {
      take_two(col);
      take_two(col + (2 * lanes));
    }
    if (col + (2 * lanes) <= cols) take_two(std::exchange(col, col + (2 * lanes)));
    if (col < cols) sum.take(term(col));
    totals.add(sum.lanes());
  }
  totals.finish();
}

/// Runs the chain and returns true, if it is a dot product, a sum of squares or a squared distance.
template <class T>
bool try_sum_terms(std::span<const Instruction> code, Span rows, std::int64_t cols) {
  const auto is = [&](std::initializer_list<Opcode> chain) {
    return std::ranges::equal(code, chain, {}, &Instruction::opcode);
  };
  using enum Opcode;
  if (code.back().opcode != end_sum || cols % hn::MaxLanes(hn::ScalableTag<T>()) != 0) return false;
  T* const out = reinterpret_cast<T*>(code.back().rows.data);
  if (is({load, subtract, square, end_sum}))
    sum_terms<T, Op::subtract, true>(code[0].rows, code[1].rows, out, rows, cols);
  else if (is({load, multiply, end_sum}))
    sum_terms<T, Op::multiply, false>(code[0].rows, code[1].rows, out, rows, cols);
  else if (is({load, square, end_sum}))
    sum_terms<T, Op::square, false>(code[0].rows, code[0].rows, out, rows, cols);
  else return false;
  return true;
}

template <class T>
void run_machine(std::span<const Instruction> code, Range rows, Range cols, bool streams) {
  constexpr std::int64_t block = 8 * hn::MaxLanes(hn::ScalableTag<T>());
  const Span down = {rows.begin, rows.begin + rows.count};
  const Span across = {cols.begin, cols.begin + cols.count};
  if (try_sum_terms<T>(code, down, cols.count)) return;
  if (!streams || cols.count < block) {
    // Short rows share each instruction's dispatch.
    const std::int64_t abreast = cols.count < block / 4 ? 8 : 4;
    const std::int64_t grouped = down.begin + (cols.count < block ? rows.count & -abreast : 0);
    if (grouped > down.begin)
      (abreast == 8 ? run_rows<T, 8> : run_rows<T, 4>)(code, {down.begin, grouped}, across, false);
    if (grouped < down.end) run_rows<T, 1>(code, {grouped, down.end}, across, false);
    return;
  }
  // Stores that bypass the cache must be aligned, so each row starts with ordinary ones.
  const Rows result = code.back().rows;
  for (std::int64_t row = down.begin; row < down.end; ++row) {
    const auto address = reinterpret_cast<std::uintptr_t>(result.data + (row * result.stride) +
                                                          (cols.begin * sizeof(T)));
    const auto aligned = cols.begin + static_cast<std::int64_t>(-address % cache_line / sizeof(T));
    if (aligned != cols.begin) run_rows<T, 1>(code, {row, row + 1}, {cols.begin, aligned}, false);
    run_rows<T, 1>(code, {row, row + 1}, {aligned, across.end}, true);
  }
}

void flush_streams() { hwy::FlushStream(); }

}  // namespace

void install_machine(Kernels& kernels) {
  kernels.float32_machine = run_machine<float>;
  kernels.float64_machine = run_machine<double>;
  kernels.flush_streams = flush_streams;
}

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_machine)
#endif
