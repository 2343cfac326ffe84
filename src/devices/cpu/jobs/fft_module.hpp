// The interface between the library and its FFTW module (modules/fftw.cpp), which is a separate
// library because FFTW is under the GPL.
#pragma once

#include <cstdint>

namespace ndfuse::fft_module {

/// Unscaled transforms of contiguous rows, out of place. `single` means single precision, and
/// `real`, `inverse`, `rows` and `length` are as in an `FftJob`.
struct Problem {
  bool single;
  bool real;
  bool inverse;
  std::int64_t rows;
  std::int64_t length;
  int threads;

  /// The numbers in a row that is read, and in one that is written, counting a complex one as two.
  std::int64_t reals_in() const { return reals(inverse); }
  std::int64_t reals_out() const { return reals(!inverse); }

  friend bool operator==(const Problem&, const Problem&) = default;

 private:
  std::int64_t reals(bool of_spectrum) const {
    if (!real) return 2 * length;
    return of_spectrum ? 2 * ((length / 2) + 1) : length;
  }
};

/// A plan can run on any arrays whose addresses, modulo this, equal those that it was made for.
inline constexpr std::int64_t alignment = 16;

/// Calls `work(data, worker)` for each worker below `count`, in parallel.
using RunWorkers = void(int count, void (*work)(const void* data, int worker), const void* data);

/// The module exports one of these under `functions_name`. Only one thread at a time may plan or
/// destroy, and any number may run a plan. FFTW aborts the process if `malloc` refuses it.
struct Functions {
  /// Null if there is no such plan. It touches neither array, and stays on the calling thread.
  void* (*plan)(const Problem& problem, void* in, void* out, RunWorkers* run_workers);
  void (*run)(const Problem& problem, void* plan, void* in, void* out);
  void (*destroy)(const Problem& problem, void* plan);
};

inline constexpr const char* functions_name = "ndfuse_fftw_functions_2";

}  // namespace ndfuse::fft_module
