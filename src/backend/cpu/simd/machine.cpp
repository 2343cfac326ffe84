// The register machine: a switch over an accumulator of up to eight vectors. Each op rounds as its
// scalar body does, so a step gives the same bits here as in its own kernel.
#include "backend/cpu/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/machine.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::backend::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "backend/cpu/simd/row_sum.inc"

template <Op op, class V>
HWY_INLINE V compute(V a, V b) {
  if constexpr (op == Op::add) return hn::Add(a, b);
  else if constexpr (op == Op::subtract) return hn::Sub(a, b);
  else if constexpr (op == Op::multiply) return hn::Mul(a, b);
  else if constexpr (op == Op::divide) return hn::Div(a, b);
  else if constexpr (op == Op::maximum)
    return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
  else if constexpr (op == Op::minimum)
    return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
  else if constexpr (op == Op::square) return hn::Mul(a, a);
  else if constexpr (op == Op::negative) return hn::Neg(a);
  else if constexpr (op == Op::abs) return hn::Abs(a);
  else if constexpr (op == Op::sqrt) return hn::Sqrt(a);
  else return b;
}

/// `width` whole vectors, or with a width of 0, the first `count` lanes of one.
template <class T, int width>
struct Accumulator {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  static constexpr int vectors = width == 0 ? 1 : width;
  static constexpr std::ptrdiff_t lanes = hn::MaxLanes(D());

  template <Op op, bool reversed = false>
  HWY_INLINE void with_vectors(const T* operand) {
#pragma GCC unroll 8
    for (int i = 0; i < vectors; ++i) {
      const V other =
          width == 0 ? hn::LoadN(D(), operand, count) : hn::LoadU(D(), operand + (i * lanes));
      held[i] = reversed ? compute<op>(other, held[i]) : compute<op>(held[i], other);
    }
  }

  template <Op op, bool reversed = false>
  HWY_INLINE void with_value(T operand = 0) {
    const V other = hn::Set(D(), operand);
#pragma GCC unroll 8
    for (int i = 0; i < vectors; ++i) {
      held[i] = reversed ? compute<op>(other, held[i]) : compute<op>(held[i], other);
    }
  }

  template <bool past_cache>
  HWY_INLINE void store(T* out) const {
#pragma GCC unroll 8
    for (int i = 0; i < vectors; ++i) {
      if constexpr (width == 0) hn::StoreN(held[i], D(), out, count);
      else if constexpr (past_cache) hn::Stream(held[i], D(), out + (i * lanes));
      else hn::StoreU(held[i], D(), out + (i * lanes));
    }
  }

  HWY_INLINE void add_to(RowSum<D>& sum) const {
    if constexpr (width == 0) sum.take(hn::IfThenElseZero(hn::FirstN(D(), count), held[0]));
    if constexpr (width == 1 || width == 2) sum.take(held[0]);
    if constexpr (width == 2) sum.take(held[1]);
    if constexpr (width >= 4) sum.take(held[0], held[1], held[2], held[3]);
    if constexpr (width == 8) sum.take(held[4], held[5], held[6], held[7]);
  }

  V held[vectors];
  std::size_t count;
};

/// Hides where a pointer came from. Otherwise the compiler keeps eight offsets in registers, and
/// spills what matters.
template <class T>
HWY_INLINE T* opaque(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

#define NDFUSE_OPERAND_CASES(opcode, ...)                                            \
  case Opcode::opcode: acc.template with_vectors<__VA_ARGS__>(elements()); continue; \
  case Opcode::opcode##_uniform: acc.template with_value<__VA_ARGS__>(*start()); continue;

template <class T, int width>
HWY_INLINE void run_block(const Instruction* at, std::int64_t row, std::int64_t col,
                          bool past_cache, RowSum<hn::ScalableTag<T>>& sum,
                          std::int64_t count = 0) {
  const auto start = [&]() HWY_ATTR {
    return reinterpret_cast<T*>(at->rows.data + (row * at->rows.stride));
  };
  const auto elements = [&]() HWY_ATTR { return opaque(start() + col); };
  Accumulator<T, width> acc{.held = {}, .count = static_cast<std::size_t>(count)};
  if (HWY_LIKELY(at->opcode == Opcode::load)) acc.template with_vectors<Op::positive>(elements());
  else acc.template with_value<Op::positive>(*start());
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
      case Opcode::square: acc.template with_value<Op::square>(); continue;
      case Opcode::negative: acc.template with_value<Op::negative>(); continue;
      case Opcode::abs: acc.template with_value<Op::abs>(); continue;
      case Opcode::sqrt: acc.template with_value<Op::sqrt>(); continue;
      case Opcode::store: acc.template store<false>(elements()); continue;
      case Opcode::end_store:
        if (past_cache) acc.template store<true>(elements());
        else acc.template store<false>(elements());
        return;
      case Opcode::end_sum: return acc.add_to(sum);
      default: __builtin_unreachable();
    }
  }
}

#undef NDFUSE_OPERAND_CASES

/// The columns `[col, end)`, which are fewer than a full block.
template <class T, class Sum>
HWY_NOINLINE Sum run_remainder(const Instruction* code, std::int64_t row, std::int64_t col,
                               std::int64_t end, bool past_cache, Sum sum) {
  constexpr std::int64_t lanes = Accumulator<T, 1>::lanes;
  if (end - col >= 4 * lanes) {
    run_block<T, 4>(code, row, col, past_cache, sum);
    col += 4 * lanes;
  }
  if (end - col >= 2 * lanes) {
    run_block<T, 2>(code, row, col, past_cache, sum);
    col += 2 * lanes;
  }
  if (end - col >= lanes) {
    run_block<T, 1>(code, row, col, false, sum);
    col += lanes;
  }
  if (col < end) run_block<T, 0>(code, row, col, false, sum, end - col);
  return sum;
}

template <class T>
void run_machine(std::span<const Instruction> code, std::int64_t rows, std::int64_t cols,
                 bool streams) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t block = 8 * hn::MaxLanes(d);
  constexpr std::uintptr_t cache_line = 64;
  const Rows result = code.back().rows;
  const bool sums = code.back().opcode == Opcode::end_sum;
  const bool past_cache = streams && cols >= 2 * block;
  for (std::int64_t row = 0; row < rows; ++row) {
    std::byte* const out = result.data + (row * result.stride);
    RowSum<hn::ScalableTag<T>> sum;
    std::int64_t col = 0;
    if (past_cache) {
      col = static_cast<std::int64_t>((-reinterpret_cast<std::uintptr_t>(out) % cache_line) /
                                      sizeof(T));
      if (col != 0) run_remainder<T>(code.data(), row, 0, col, false, sum);
    }
    for (; col + block <= cols; col += block)
      run_block<T, 8>(code.data(), row, col, past_cache, sum);
    if (col < cols) sum = run_remainder<T>(code.data(), row, col, cols, past_cache, sum);
    if (sums) *reinterpret_cast<T*>(out) = hn::ReduceSum(d, sum.lanes());
  }
}

void flush_streams() { hwy::FlushStream(); }

}  // namespace

void install_machine(Kernels& kernels) {
  kernels.float32_machine = run_machine<float>;
  kernels.float64_machine = run_machine<double>;
  kernels.flush_streams = flush_streams;
}

}  // namespace ndfuse::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_machine)
#endif
