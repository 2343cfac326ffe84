// FFTW's plans, cached and charged to a budget. The FFT jobs reach FFTW only through `FftPlan`.
#pragma once

#include <list>
#include <optional>

#include "core/headroom.hpp"
#include "core/memory.hpp"
#include "devices/cpu/jobs/fft_module.hpp"

namespace ndfuse::devices::cpu {

/// One of FFTW's plans, on loan from the cache or newly made. While this object lives, the plan's
/// tables and the scratch of its runs count against a budget. The plan then goes to the cache,
/// whose bytes count as part of the memory pool.
class FftPlan : Noncopyable {
 public:
  /// A plan for arrays that are aligned as `in` and `out` are, which up to `callers` threads may
  /// `run` at once. Throws `MemoryLimitError` if a budget or the system has no room for that.
  FftPlan(const fft_module::Problem& problem, void* in, void* out, ContextState& payer,
          int callers);
  ~FftPlan();

  void run(void* in, void* out) const;

  /// A plan in the cache. A phase is an array's address modulo `fft_module::alignment`.
  struct Entry {
    fft_module::Problem problem;
    std::int64_t in_phase;
    std::int64_t out_phase;
    std::int64_t table_bytes;
    void* plan;
  };

 private:
  void give_back() noexcept;

  /// This plan's entry. It is in a list, as splicing it into and out of the cache cannot fail.
  std::list<Entry> held_;
  ContextState& payer_;
  std::int64_t charged_ = 0;
  /// Keeps address space free for what FFTW allocates as it runs.
  std::optional<Headroom> for_scratch_;
};

}  // namespace ndfuse::devices::cpu
