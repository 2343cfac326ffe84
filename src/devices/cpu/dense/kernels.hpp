// The types of ndfuse's own dense kernels, which kernels/products.cpp and kernels/small.cpp define
// for each instruction set.
#pragma once

#include "devices/cpu/kernels/kernels.hpp"
#include "ir/dense_job.hpp"

namespace ndfuse::devices::cpu {

/// Computes one tile of a product, with its sums in registers.
struct TileKernel {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// `a` and `b` are packed: for each of `depth` steps, `a` has `rows` elements and `b` has `cols`,
  /// aligned as vectors. It writes the first `height` rows and `width` columns of `out`, or with
  /// `adds`, adds to them.
  void (*multiply)(std::int64_t depth, const std::byte* a, const std::byte* b, Rows out,
                   std::int64_t height, std::int64_t width, bool adds) = nullptr;
};

/// Computes one tile of a `ContractionJob`, with its sums in registers.
struct WindowKernel {
  static constexpr std::int64_t rows = 6;
  static constexpr std::int64_t most_row_bytes = 256;

  struct Tile {
    /// Element (i, k) is `row_offsets[i] + depth_offsets[k]` bytes from `a`. It reads all `rows`.
    const std::byte* a;
    const std::int64_t* row_offsets;
    const std::int64_t* depth_offsets;
    std::int64_t depth;
    /// For each step of the depth, `width` elements, padded to whole vectors.
    const std::byte* b;
    /// What is added to the sums. It may be null.
    Rows start;
    Rows out;
    std::int64_t height, width;
  };

  std::int64_t lanes = 0;
  std::int64_t cols = 0;
  void (*multiply)(const Tile& tile) = nullptr;
};

struct ProductKernels {
  /// For float32 and float64.
  std::array<WindowKernel, 2> windows;
  /// By dtype. A complex dtype has the kernel of its real and imaginary parts.
  std::array<TileKernel, dtype_count> tiles;
  /// Multiplies int16 into int32. It takes two int16 that are adjacent in depth as one element.
  TileKernel paired;
};

/// The kernels for batches of small matrices, which put one matrix in each lane of their vectors.
struct SmallKernels {
  /// In bytes, of any instruction set.
  static constexpr std::int64_t widest_vector = 64;

  /// Runs the matrices from `begin` up to `end`. `scratch` has a vector for each real number of one
  /// `a`, `b` and `out`.
  using Kernel = void (*)(const DenseJob& job, std::int64_t begin, std::int64_t end,
                          std::byte* scratch, CopyKernel copy);

  std::array<Kernel, dtype_count> by_dtype;
};

}  // namespace ndfuse::devices::cpu
