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

template <Op op, class V>
HWY_INLINE V compute(V a, V b) {
  if constexpr (op == Op::add) return hn::Add(a, b);
  else if constexpr (op == Op::subtract) return hn::Sub(a, b);
  else if constexpr (op == Op::multiply) return hn::Mul(a, b);
  else if constexpr (op == Op::divide) return hn::Div(a, b);
  else if constexpr (op == Op::maximum) return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
  else if constexpr (op == Op::minimum) return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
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

  V held[vectors];
  std::size_t count;
};

#define NDFUSE_OPERAND_CASES(opcode, ...)                                             \
  case Opcode::opcode: acc.template with_vectors<__VA_ARGS__>(start + col); break; \
  case Opcode::opcode##_uniform: acc.template with_value<__VA_ARGS__>(*start); break;

template <class T, int width>
HWY_INLINE void run_block(const MachineRun& run, std::int64_t row, std::int64_t col,
                          bool past_cache, std::int64_t count = 0) {
  Accumulator<T, width> acc{.held = {}, .count = static_cast<std::size_t>(count)};
  const Rows* const values = run.values;
  const Instruction* const end = run.end;
  for (const Instruction* at = run.begin; at != end; ++at) {
    const Rows& value = values[at->operand];
    T* const start = reinterpret_cast<T*>(value.data + (row * value.stride));
    switch (at->opcode) {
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
      case Opcode::square: acc.template with_value<Op::square>(); break;
      case Opcode::negative: acc.template with_value<Op::negative>(); break;
      case Opcode::abs: acc.template with_value<Op::abs>(); break;
      case Opcode::sqrt: acc.template with_value<Op::sqrt>(); break;
      case Opcode::store_result:
        if (past_cache) {
          acc.template store<true>(start + col);
          break;
        }
        [[fallthrough]];
      case Opcode::store: acc.template store<false>(start + col); break;
      default: __builtin_unreachable();
    }
  }
}

#undef NDFUSE_OPERAND_CASES

/// The columns `[col, end)`, which are fewer than a full block.
template <class T>
HWY_NOINLINE void run_remainder(const MachineRun& run, std::int64_t row, std::int64_t col,
                                std::int64_t end, bool past_cache) {
  constexpr std::int64_t lanes = Accumulator<T, 1>::lanes;
  if (end - col >= 4 * lanes) {
    run_block<T, 4>(run, row, col, past_cache);
    col += 4 * lanes;
  }
  if (end - col >= 2 * lanes) {
    run_block<T, 2>(run, row, col, past_cache);
    col += 2 * lanes;
  }
  if (end - col >= lanes) {
    run_block<T, 1>(run, row, col, false);
    col += lanes;
  }
  if (col < end) run_block<T, 0>(run, row, col, false, end - col);
}

template <class T>
void run_machine(const MachineRun& run) {
  constexpr std::int64_t block = 8 * Accumulator<T, 1>::lanes;
  constexpr std::uintptr_t cache_line = 64;
  const std::int64_t cols = run.cols;
  for (std::int64_t row = 0; row < run.rows; ++row) {
    std::int64_t col = 0;
    const bool past_cache = run.streamed != nullptr && cols >= 2 * block;
    if (past_cache) {
      const auto start =
          reinterpret_cast<std::uintptr_t>(run.streamed->data + (row * run.streamed->stride));
      col = static_cast<std::int64_t>((-start % cache_line) / sizeof(T));
      if (col != 0) run_remainder<T>(run, row, 0, col, false);
    }
    for (; col + block <= cols; col += block) run_block<T, 8>(run, row, col, past_cache);
    if (col < cols) run_remainder<T>(run, row, col, cols, past_cache);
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
