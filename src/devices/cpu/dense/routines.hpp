#pragma once

#include "devices/cpu/dense/kernels.hpp"
#include "devices/cpu/jobs/team.hpp"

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

/// Cuts each product into enough blocks to share, none much over `most_side` long.
class ProductBlocks {
 public:
  /// Blocks start at multiples of `grain`.
  ProductBlocks(const DenseJob& job, int threads, std::int64_t most_side, std::int64_t grain);

  std::int64_t count() const noexcept { return job_.batch * down_ * across_; }
  std::int64_t height() const noexcept { return height_; }
  std::int64_t width() const noexcept { return width_; }
  /// So many blocks make a turn.
  std::int64_t turn() const noexcept;
  DenseJob operator[](std::int64_t index) const noexcept;

 private:
  const DenseJob& job_;
  std::int64_t down_;
  std::int64_t across_;
  std::int64_t height_;
  std::int64_t width_;
};

void run_own_product(const DenseJob& job, const Kernels& kernels, const Team& team);

// These take a job of one matrix, and need `BlasThreads`.

void call_blas(const DenseJob& job);

/// The arrays of scratch that a LAPACK routine takes, by their lengths.
struct LapackWork {
  std::int64_t elements = 0;
  std::int64_t reals = 0;
  std::int64_t integers = 0;

  std::int64_t bytes(DType dtype) const noexcept {
    return (elements * itemsize(dtype)) + (reals * itemsize(real_part(dtype))) + (integers * 4);
  }
};

LapackWork lapack_work(const DenseJob& job);
/// Gives LAPACK's `info`.
int call_lapack(const DenseJob& job, const LapackWork& lengths, std::byte* scratch);

}  // namespace ndfuse::devices::cpu
