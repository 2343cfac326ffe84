#pragma once

#include <cstdint>

// Between the library and its FFTW module, which is apart because FFTW is under the GPL.
namespace ndfuse::fft_module {

/// Unscaled transforms of contiguous rows. The members are as in a `Job`.
struct Request {
  bool single;
  bool real;
  bool inverse;
  std::int64_t rows;
  std::int64_t length;
  void* in;
  void* out;
  int threads;
  /// Calls `work(data, worker)` for each worker below `count`, in parallel.
  void (*run_workers)(int count, void (*work)(const void* data, int worker), const void* data);
};

/// The module exports one under this name. It is false if no plan could be made.
using Transform = bool(const Request& request);
inline constexpr const char* transform_name = "ndfuse_fftw_transform_1";

}  // namespace ndfuse::fft_module
