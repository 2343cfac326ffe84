// Makes and caches FFTW's plans. FFTW has no hook for its allocations, and aborts if one fails. So
// what a plan will need is worked out from its length, and both the budget and the system are asked
// for that beforehand.
#include "devices/cpu/jobs/fft_plan.hpp"

#include <malloc.h>

#include <algorithm>

#include "core/fork.hpp"
#include "core/pool_guest.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "devices/cpu/modules.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cpu {
namespace {

using fft_module::Functions;
using fft_module::Problem;

constexpr std::int64_t megabyte = std::int64_t{1} << 20U;
constexpr std::size_t most_plans = 32;

/// Guards FFTW's planner and the cache. Nothing that is done under it takes another of our locks.
constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
auto* const newest_first = new std::list<FftPlan::Entry>;

const Functions& fftw() {
  static constinit Module library("libndfuse_fftw.so",
                                  "FFTs on the CPU need the FFTW module of the package ndfuse-gpl");
  static constinit Lazy<const Functions> functions;
  return *functions.get(
      [] { return static_cast<const Functions*>(library.symbol(fft_module::functions_name)); });
}

void drop_oldest() noexcept {
  std::unique_lock lock(mutex);
  if (newest_first->empty()) return;
  const FftPlan::Entry oldest = newest_first->back();
  newest_first->pop_back();
  pool::guest.bytes -= oldest.table_bytes;
  fftw().destroy(oldest.problem, oldest.plan);
  lock.unlock();
  // malloc would keep freed tables of up to 32 MB each.
  if (oldest.table_bytes >= megabyte) malloc_trim(0);
}

/// An estimate of the bytes that a plan keeps, and of those that a run takes. Over 3,000 problems
/// of all kinds, FFTW 3.3.11's peak was at most their sum, plus 5% and half a megabyte for each
/// thread.
struct Needs {
  std::int64_t tables;
  std::int64_t scratch;
};

Needs needs_of(const Problem& problem) {
  constexpr std::int64_t largest_codelet = 13;
  constexpr std::int64_t largest_buffer = 65536;
  constexpr std::int64_t plan_bytes = 8192;
  const std::int64_t n = problem.length;
  const std::int64_t threads = problem.threads;
  // These count complex numbers. A prime factor for which FFTW has no codelet (a ready-made
  // transform) becomes a convolution of twice its length, for which each thread has tables and a
  // buffer of its own.
  std::int64_t tables = 0;
  std::int64_t scratch = 0;
  std::int64_t prime = 0;
  for (std::int64_t rest = n, factor = 2; rest > 1; rest /= factor) {
    while (rest % factor != 0) factor = factor * factor > rest ? rest : factor + 1;
    if (factor <= largest_codelet) continue;
    prime = factor;
    const std::int64_t copied = prime * std::min(threads, problem.rows * (n / prime));
    tables += prime + (copied * 32 / 10);
    scratch += copied * 21 / 10;
  }
  tables += n - prime;
  if (problem.real && n % 2 != 0) scratch += std::min(threads, problem.rows) * n / 2;
  if ((problem.real || prime > 0) && prime < largest_buffer)
    scratch += std::min(2 * problem.rows * n, largest_buffer * threads);
  const std::int64_t item = problem.single ? 8 : 16;
  return {(tables * item) + (plan_bytes * threads), scratch * item};
}

/// An estimate that is too low would mean an abort, so the system is asked for twice as much.
std::int64_t with_margin(std::int64_t bytes, std::int64_t threads) {
  return (2 * bytes) + (threads * megabyte);
}

void* planned(const Problem& problem, const Needs& needs, void* in, void* out) {
  // The planner makes thousands of small allocations, and a thread for which malloc has no arena
  // gets a page for each.
  constexpr std::int64_t planner_bytes = 16 * megabyte;
  const Functions& functions = fftw();
  const Headroom room(with_margin(needs.tables + needs.scratch, problem.threads) + planner_bytes);
  const std::scoped_lock lock(mutex);
  return functions.plan(problem, in, out, detail::run_workers);
}

std::int64_t phase_of(const void* data) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(data) % fft_module::alignment);
}

}  // namespace

FftPlan::FftPlan(const Problem& problem, void* in, void* out, ContextState& payer, int callers)
    : payer_(payer) {
  const Needs needs = needs_of(problem);
  {
    const std::scoped_lock lock(mutex);
    const auto found = std::ranges::find_if(*newest_first, [&](const Entry& entry) {
      return entry.problem == problem && entry.in_phase == phase_of(in) &&
             entry.out_phase == phase_of(out);
    });
    if (found != newest_first->end()) {
      held_.splice(held_.begin(), *newest_first, found);
      pool::guest.bytes -= needs.tables;
    }
  }
  try {
    const std::int64_t scratch = needs.scratch * callers;
    charge(payer, {}, needs.tables + scratch);
    charged_ = needs.tables + scratch;
    fit_pool();
    if (held_.empty()) {
      held_.push_back({problem, phase_of(in), phase_of(out), needs.tables, nullptr});
      held_.front().plan = planned(problem, needs, in, out);
      if (held_.front().plan == nullptr)
        fail<DeviceError>("FFTW has no plan for ", problem.rows, " rows of ", problem.length);
    }
    for_scratch_.emplace(with_margin(scratch, std::max(callers, problem.threads)));
    confirm_charge(payer, {});
  } catch (...) {
    give_back();
    throw;
  }
}

FftPlan::~FftPlan() { give_back(); }

void FftPlan::run(void* in, void* out) const {
  fftw().run(held_.front().problem, held_.front().plan, in, out);
}

void FftPlan::give_back() noexcept {
  refund(payer_, {}, charged_);
  if (held_.empty() || held_.front().plan == nullptr) return;
  pool::guest.drop_oldest = drop_oldest;
  std::unique_lock lock(mutex);
  pool::guest.bytes += held_.front().table_bytes;
  newest_first->splice(newest_first->begin(), held_);
  const bool is_over = newest_first->size() > most_plans;
  lock.unlock();
  if (is_over) drop_oldest();
  fit_pool();
}

}  // namespace ndfuse::devices::cpu
