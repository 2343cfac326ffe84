// How threads that share no array slow each other. Besides the times, it counts each call's writes
// to cache lines that another caller writes too, which tells how the calls would scale on more
// cores.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <functional>
#include <ndfuse/ndfuse.hpp>
#include <thread>

namespace nd = ndfuse;

namespace {

struct Case {
  const char* name;
  nd::Shape shape;
  std::function<void(const nd::Array&)> call;
};

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

/// The seconds of one call, while `others` more threads make the same calls on arrays of their own.
double seconds_beside(const Case& row, int others) {
  std::atomic<bool> is_over = false;
  std::vector<std::jthread> neighbours;
  while (std::ssize(neighbours) < others) {
    neighbours.emplace_back([&] {
      for (const nd::Array x = nd::ones(row.shape); !is_over;) row.call(x);
    });
  }
  std::vector<double> samples;
  std::jthread([&] {
    const nd::Array x = nd::ones(row.shape);
    while (samples.size() < 11) {
      constexpr int calls = 2000;
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < calls; ++i) row.call(x);
      samples.push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls);
    }
  }).join();
  is_over = true;
  return median(samples);
}

/// Notes each write to the memory that all threads share: the library's variables, and the main
/// thread's heap, where the root context is. That memory is made read-only, and each write to it is
/// let through as a single step.
namespace tracer {

constexpr std::uintptr_t page = 4096;
constexpr std::uintptr_t cache_line = 64;
constexpr greg_t trap_flag = 0x100;

constinit std::array<std::uintptr_t, std::size_t{1} << 20U> lines = {};
constinit std::size_t count = 0;
/// One instruction can write to two pages.
constinit std::array<std::uintptr_t, 2> open_pages = {};

void protect(std::uintptr_t begin, std::uintptr_t end, int access) {
  mprotect(reinterpret_cast<void*>(begin), end - begin, access);  // NOLINT(*-int-to-ptr)
}

greg_t& flags_of(void* context) {
  return static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL];
}

void before_write(int /*signal*/, siginfo_t* fault, void* context) {
  const auto address = reinterpret_cast<std::uintptr_t>(fault->si_addr);
  lines.at(count++) = address / cache_line;
  open_pages = {address / page * page, open_pages[0]};
  protect(open_pages[0], open_pages[0] + page, PROT_READ | PROT_WRITE);
  flags_of(context) |= trap_flag;
}

void after_write(int /*signal*/, siginfo_t* /*trap*/, void* context) {
  for (const std::uintptr_t open : std::exchange(open_pages, {})) {
    if (open != 0) protect(open, open + page, PROT_READ);
  }
  flags_of(context) &= ~trap_flag;
}

std::vector<std::pair<std::uintptr_t, std::uintptr_t>> shared_memory() {
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> ranges;
  std::ifstream maps("/proc/self/maps");
  // A library's zeroed variables are in a mapping with no name, straight after its others.
  bool follows_library = false;
  for (std::string line; std::getline(maps, line);) {
    const bool is_library = line.find("libndfuse") != std::string::npos;
    const std::uintptr_t begin = std::stoull(line, nullptr, 16);
    const bool is_rest = std::exchange(follows_library, is_library) && !ranges.empty() &&
                         ranges.back().second == begin;
    if (line.find(" rw") != std::string::npos &&
        (is_library || is_rest || line.ends_with("[heap]")))
      ranges.emplace_back(begin, std::stoull(line.substr(line.find('-') + 1), nullptr, 16));
  }
  return ranges;
}

/// The cache line of each write that `work` makes.
std::vector<std::uintptr_t> trace(const std::function<void()>& work) {
  for (const auto& [number, handler] :
       {std::pair(SIGSEGV, &before_write), {SIGTRAP, &after_write}}) {
    struct sigaction action = {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO;
    sigaction(number, &action, nullptr);
  }
  const auto ranges = shared_memory();
  count = 0;
  for (const auto& [begin, end] : ranges) protect(begin, end, PROT_READ);
  work();
  for (const auto& [begin, end] : ranges) protect(begin, end, PROT_READ | PROT_WRITE);
  return {lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(count)};
}

}  // namespace tracer

/// Traces two threads in turn, of which the first is still alive while the second runs.
double contended_writes(const Case& row) {
  constexpr int calls = 10;
  const auto traced = [&] {
    const nd::Array x = nd::ones(row.shape);
    const auto repeat = [&] {
      for (int i = 0; i < calls; ++i) row.call(x);
    };
    repeat();
    return tracer::trace(repeat);
  };
  std::vector<std::uintptr_t> first;
  std::vector<std::uintptr_t> second;
  std::jthread([&] {
    first = traced();
    std::jthread([&] { second = traced(); }).join();
  }).join();
  const auto is_shared = [&](std::uintptr_t line) { return std::ranges::count(second, line) != 0; };
  return static_cast<double>(std::ranges::count_if(first, is_shared)) / calls;
}

}  // namespace

int main() {
  // Each caller has a core, and no more.
  nd::env().set_max_threads(1);
  const std::vector<Case> cases = {
      {"add of 8", {8}, [](const nd::Array& x) { std::ignore = x + x; }},
      {"row update of 50", {50, 50}, [](const nd::Array& x) { x(3) += x(4) * 0; }},
      {"column sums of 8 x 8", {8, 8}, [](const nd::Array& x) { nd::sum(x, {.axis = 0}); }},
      {"product of 6 x 6", {6, 6}, [](const nd::Array& x) { nd::matmul(x, x); }},
      {"sort of 64", {64}, [](const nd::Array& x) { nd::sort(x); }},
      {"3 fused steps of 5,000", {5000}, [](const nd::Array& x) { nd::eval((x * 2) + (x * x)); }},
      {"fused sum of 20,000", {20000}, [](const nd::Array& x) { nd::eval(nd::sum(x * x)); }},
      {"add of 20,000", {20000}, [](const nd::Array& x) { nd::eval(x + x); }},
      {"product of 48 x 48", {48, 48}, [](const nd::Array& x) { nd::matmul(x, x); }},
  };
  std::puts(
      "| Call | Alone, ns | Beside another | Slower by | Contended writes "
      "|\n|---|--:|--:|--:|--:|");
  for (const Case& row : cases) {
    // The host moves the processors about, so the two take many short turns.
    std::array<std::vector<double>, 2> turns;
    for (int turn = 0; turn < 30; ++turn) turns[turn % 2].push_back(seconds_beside(row, turn % 2));
    const double alone = median(turns[0]);
    const double beside = median(turns[1]);
    std::printf("| %s | %.0f | %.0f | %.2fx | %.1f |\n", row.name, alone * 1e9, beside * 1e9,
                beside / alone, contended_writes(row));
  }
}
