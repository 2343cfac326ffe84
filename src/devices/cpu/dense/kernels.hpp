#pragma once

#include "devices/cpu/kernels/kernels.hpp"
#include "ir/dense_job.hpp"

namespace ndfuse::devices::cpu {

/// Computes one tile of a product, with its sums in registers.
struct TileKernel {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// For each of `depth` steps, `a` has `rows` elements and `b` has `cols`, aligned as vectors. It
  /// writes, or adds to, the first `height` rows and `width` columns of `out`.
  void (*multiply)(std::int64_t depth, const std::byte* a, const std::byte* b, Rows out,
                   std::int64_t height, std::int64_t width, bool adds) = nullptr;
};

struct ProductKernels {
  /// A complex dtype has that of its parts.
  std::array<TileKernel, dtype_count> tiles;
  /// To int32, from pairs of int16 that are adjacent in depth.
  TileKernel paired;
};

/// These put one matrix of the batch in each lane of their vectors.
struct SmallKernels {
  static constexpr std::int64_t widest_vector = 64;

  /// `scratch` has a vector for each real number of one `a`, `b` and `out`.
  using Kernel = void (*)(const DenseJob& job, std::int64_t begin, std::int64_t end,
                          std::byte* scratch, CopyKernel copy);

  std::array<Kernel, dtype_count> by_dtype;
};

}  // namespace ndfuse::devices::cpu
