#pragma once

#include <list>
#include <optional>

#include "core/headroom.hpp"
#include "core/memory.hpp"
#include "devices/cpu/jobs/fft_module.hpp"

namespace ndfuse::devices::cpu {

/// One of FFTW's plans, on loan from the cache or newly made. While it is alive, its tables and the
/// scratch of its runs count against a budget. It then goes to the cache, which is part of the
/// pool.
class FftPlan {
 public:
  /// For arrays that are aligned as `in` and `out` are, and for so many `callers` of `run` at once.
  /// Throws `MemoryLimitError` if a budget or the system has no room for that.
  FftPlan(const fft_module::Problem& problem, void* in, void* out, ContextState& payer,
          int callers);
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan();

  void run(void* in, void* out) const;

  struct Entry {
    fft_module::Problem problem;
    std::int64_t in_phase;
    std::int64_t out_phase;
    std::int64_t table_bytes;
    void* plan;
  };

 private:
  void give_back() noexcept;

  /// Its one entry is spliced in and out of the cache, which cannot fail.
  std::list<Entry> held_;
  ContextState& payer_;
  std::int64_t charged_ = 0;
  std::optional<Headroom> for_scratch_;
};

}  // namespace ndfuse::devices::cpu
