// Each thread of a block is a fiber. A warp runs until all its threads are at the block's barrier
// or have ended, so one warp is as far ahead of the next as it can be.
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "driver.hpp"

namespace stand_in {

Position position;

namespace {

constexpr std::size_t warp_size = 32;

/// For `__builtin_setjmp`, which unlike `swapcontext` makes no system call.
using Jump = std::array<void*, 5>;

struct Fiber {
  enum class State : std::uint8_t { ready, at_exchange, at_barrier, ended };

  Jump jump = {};
  State state = State::ended;
  Triple thread = {};
  unsigned word = 0;
  std::unique_ptr<char[]> stack;
};
using State = Fiber::State;

auto* const fibers = new std::array<Fiber, 1024>;
std::array<unsigned, warp_size> exchanged;
Jump scheduler;
Fiber* running = nullptr;
const Kernel* running_kernel = nullptr;
void** running_arguments = nullptr;

[[noreturn, gnu::noinline]] void jump_to(Jump& target) { __builtin_longjmp(target.data(), 1); }

[[gnu::noinline]] void yield(State state) {
  running->state = state;
  if (__builtin_setjmp(running->jump.data()) == 0) jump_to(scheduler);
}

void run_fiber() {
  while (true) {
    running_kernel->call(running_arguments);
    yield(State::ended);
  }
}

[[gnu::noinline]] void start(Fiber& fiber) {
  constexpr std::size_t stack_bytes = std::size_t{128} << 10U;
  fiber.stack = std::make_unique_for_overwrite<char[]>(stack_bytes);
  ucontext_t context = {};
  getcontext(&context);
  context.uc_stack.ss_sp = fiber.stack.get();
  context.uc_stack.ss_size = stack_bytes;
  makecontext(&context, run_fiber, 0);
  setcontext(&context);
}

[[gnu::noinline]] void resume(Fiber& fiber) {
  running = &fiber;
  position.thread = fiber.thread;
  if (__builtin_setjmp(scheduler.data()) != 0) return;
  if (!fiber.stack) start(fiber);
  jump_to(fiber.jump);
}

bool all_are(std::span<Fiber> some, State state) {
  return std::ranges::all_of(some, [&](const Fiber& fiber) { return fiber.state == state; });
}

/// False if only some of its threads reach an exchange.
bool run_warp(std::span<Fiber> warp) {
  while (true) {
    for (std::size_t i = 0; i < warp.size(); ++i)
      resume(warp[stand_in_controls.warps_descend ? warp.size() - 1 - i : i]);
    if (std::ranges::count(warp, State::at_exchange, &Fiber::state) == 0) return true;
    if (warp.size() != warp_size || !all_are(warp, State::at_exchange)) return false;
    std::ranges::transform(warp, exchanged.begin(), &Fiber::word);
  }
}

/// False if its threads diverge at a barrier.
bool run_block(std::span<Fiber> block) {
  const std::size_t warps = (block.size() + warp_size - 1) / warp_size;
  do {
    for (std::size_t i = 0; i < warps; ++i) {
      const std::size_t first = (stand_in_controls.warps_descend ? warps - 1 - i : i) * warp_size;
      if (!run_warp(block.subspan(first, std::min(warp_size, block.size() - first)))) return false;
    }
  } while (all_are(block, State::at_barrier));
  return all_are(block, State::ended);
}

Triple unravel(std::uint64_t number, Triple size) {
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

}  // namespace

void wait_for_block() { yield(State::at_barrier); }

const unsigned* exchange_in_warp(unsigned word) {
  running->word = word;
  yield(State::at_exchange);
  return exchanged.data();
}

void execute(const Kernel& kernel, void** arguments, Triple grid, Triple block) {
  running_kernel = &kernel;
  running_arguments = arguments;
  position.grid_size = grid;
  position.block_size = block;
  const std::span<Fiber> threads(fibers->data(), std::size_t{block.x} * block.y * block.z);
  for (std::size_t i = 0; i < threads.size(); ++i) threads[i].thread = unravel(i, block);
  const std::uint64_t blocks = std::uint64_t{grid.x} * grid.y * grid.z;
  for (std::uint64_t i = 0; i < blocks; ++i) {
    position.block = unravel(stand_in_controls.warps_descend ? blocks - 1 - i : i, grid);
    if (run_block(threads)) continue;
    for (Fiber& fiber : threads) fiber.stack.reset();
    return fault(CUDA_ERROR_LAUNCH_FAILED, "threads diverged at a barrier");
  }
}

}  // namespace stand_in
