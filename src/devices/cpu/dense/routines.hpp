// The parts from which dense.cpp runs a dense job: scratch, the cutting of products, and the calls
// of BLAS, LAPACK and ndfuse's own product.
#pragma once

#include "devices/cpu/dense/kernels.hpp"
#include "devices/cpu/jobs/jobs.hpp"

namespace ndfuse::devices::cpu {

using Routine = DenseJob::Routine;

/// Equal parts of one buffer, one for each worker, aligned for vectors.
class Scratch {
 public:
  Scratch(ContextState& payer, std::int64_t workers, std::int64_t bytes)
      : each_(round_up(bytes, Buffer::smallest_aligned)), buffer_(payer, workers * each_) {}

  std::byte* of(int worker) const noexcept { return buffer_.data() + (worker * each_); }

 private:
  std::int64_t each_;
  Buffer buffer_;
};

/// Cuts the result of each product of a batch into enough blocks for the threads to share, with no
/// side much over `most_side`.
class ProductBlocks {
 public:
  /// Blocks start at multiples of 16.
  ProductBlocks(const DenseJob& job, int threads, std::int64_t most_side);

  std::int64_t count() const noexcept { return job_.batch * down_ * across_; }
  std::int64_t height() const noexcept { return height_; }
  std::int64_t width() const noexcept { return width_; }
  /// How many blocks a thread takes at a time.
  std::int64_t turn() const noexcept;
  /// The job that computes one block.
  DenseJob operator[](std::int64_t index) const noexcept;

 private:
  const DenseJob& job_;
  std::int64_t down_;
  std::int64_t across_;
  std::int64_t height_;
  std::int64_t width_;
};

/// The most of `team` that OpenBLAS may put on one matrix of `job`. Its threads spin until all have
/// met, and a routine that works by reflectors meets for each column. If other programs share the
/// processors, each meeting can take a time slice, which only long columns outweigh.
inline int blas_threads_for(const DenseJob& job, const Team& team) {
  constexpr std::int64_t least_elements = std::int64_t{1} << 19U;
  return job.about().cost > 1 && job.out.rows * job.out.cols < least_elements ? 1 : team.threads;
}

void run_own_product(const DenseJob& job, const Kernels& kernels, const Team& team);

// The functions below work on one matrix of a job, and their caller must hold a `BlasThreads`.

void call_blas(const DenseJob& job);

/// The lengths of a LAPACK routine's workspaces, which it calls `work`, `rwork` and `iwork`.
struct LapackWork {
  std::int64_t elements = 0;
  std::int64_t reals = 0;
  std::int64_t integers = 0;

  std::int64_t bytes(DType dtype) const noexcept {
    return (elements * itemsize(dtype)) + (reals * itemsize(real_part(dtype))) + (integers * 4);
  }
};

LapackWork lapack_work(const DenseJob& job);
/// Returns LAPACK's `info`. `scratch` has `lengths.bytes(job.dtype)`.
int call_lapack(const DenseJob& job, const LapackWork& lengths, std::byte* scratch);

}  // namespace ndfuse::devices::cpu
