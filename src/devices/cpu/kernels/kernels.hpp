// The table of the CPU's kernels, and the types that they take. Each `CpuBackend` fills one table
// for its instruction set, through which passes and dense jobs call the kernels.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "elementwise/kernel.hpp"

namespace ndfuse::ir {
struct SmallProductJob;
}

namespace ndfuse::devices::cpu {

/// An instruction set that kernels are built for.
enum class Target : std::uint8_t { baseline, avx2, avx512 };

/// Consecutive positions along a group of axes, counted in C order.
struct Range {
  std::int64_t begin = 0;
  std::int64_t count = 1;

  friend bool operator==(const Range&, const Range&) = default;
};

/// Where a value's rows are, for the tile at hand. Elements of a row are adjacent, unless the value
/// is uniform: then each row is one element.
struct Rows {
  std::byte* data = nullptr;
  /// In bytes.
  std::int64_t stride = 0;
};

/// A strided matrix, with strides in bytes.
struct Patch {
  std::byte* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;
};

using CopyKernel = void (*)(Patch to, Patch from, std::int64_t rows, std::int64_t cols);

/// A row up to this long is summed in one run, and a longer one pairwise from such runs.
inline constexpr std::int64_t short_row_bytes = 2048;

/// The running results of several reductions, side by side. Each is called a lane.
struct Lanes {
  std::byte* value = nullptr;
  /// A sum's rounding error, or an extreme's position as int64.
  std::byte* extra = nullptr;
};

/// The kernels of one reduction of one dtype. A streamed reduction goes through `start`,
/// `accumulate`, `merge` and `finish`, and a resident one calls `each_row` or `each_column`.
struct ReduceKernels {
  /// `accumulate` combines rows in groups of this many, so only the last call may have fewer.
  static constexpr std::int64_t row_group = 4;

  /// The bytes of one lane in `Lanes::value`, and in `Lanes::extra`.
  std::int64_t value_size = 0;
  std::int64_t extra_size = 0;

  /// Lane `i` takes column `i`. Rows are numbered from `first_row`.
  void (*start)(Lanes lanes, std::int64_t count, std::int64_t first_row) = nullptr;
  void (*accumulate)(Lanes lanes, Rows in, std::int64_t rows, std::int64_t count,
                     std::int64_t first_row) = nullptr;
  /// Ends what `accumulate` does, from rows that a generated loop has combined in groups already.
  /// Only reductions of real numbers that give no position have it.
  decltype(accumulate) take_groups = nullptr;
  void (*merge)(Lanes into, Lanes from, std::int64_t count) = nullptr;
  void (*finish)(std::byte* out, Lanes lanes, std::int64_t count) = nullptr;

  /// Does what `accumulate` does, for a single contiguous column and one lane. It may be null.
  void (*take_run)(Lanes lane, const std::byte* in, std::int64_t count,
                   std::int64_t first) = nullptr;

  /// Adds the results of runs to one lane, one by one, as groups would depend on where a tile ends.
  /// Only sums and extremes of real floats have it.
  void (*take_singly)(Lanes lane, const std::byte* in, std::int64_t count) = nullptr;
  /// One result for each row.
  void (*each_row)(std::byte* out, Rows in, std::int64_t rows, std::int64_t cols) = nullptr;
  /// What `each_row` gives for rows of `cols` elements, from the vector that a generated loop has
  /// written for each of their runs. Only sums and extremes of real floats have it.
  void (*finish_runs)(std::byte* out, const std::byte* runs, std::int64_t rows,
                      std::int64_t cols) = nullptr;
  /// One result for each column, of a few rows. `scratch` has room for `cols` elements.
  void (*each_column)(std::byte* out, std::byte* scratch, Rows in, std::int64_t rows,
                      std::int64_t cols) = nullptr;

  Lanes advanced(Lanes lanes, std::int64_t count) const noexcept {
    return {.value = lanes.value + (count * value_size),
            .extra = lanes.extra + (count * extra_size)};
  }
};

struct ProductKernels;
struct SmallKernels;

/// Everything that is compiled once for each instruction set.
struct Kernels {
  Target target;
  ops::KernelTable elementwise;
  std::array<std::array<ReduceKernels, dtype_count>, ops::reduction_count> reductions;
  /// Sums into 64 bits that read bools or narrower integers with no cast, indexed by the dtype that
  /// they read. They have no `accumulate` or `each_column`.
  std::array<ReduceKernels, dtype_count> widening_sums;
  /// For items of 1, 2, 4, 8 and 16 bytes.
  std::array<CopyKernel, 5> copies;
  void (*count_from)(std::int64_t* out, std::int64_t first, std::int64_t step, std::int64_t count);
  /// Copies with non-temporal stores, which bypass the cache.
  void (*stream)(std::byte* to, const std::byte* from, std::int64_t bytes);
  /// Orders the stores that bypassed the cache before later ones.
  void (*flush_streams)();
  /// See dense/kernels.hpp.
  const ProductKernels* products;
  const SmallKernels* small;
  void (*small_product)(const ir::SmallProductJob& job);

  const ReduceKernels& reducer(ops::Reduction reduction, DType dtype) const {
    return reductions[static_cast<std::size_t>(reduction)][index_of(dtype)];
  }
  CopyKernel copy(std::int64_t item) const {
    return copies[std::countr_zero(static_cast<std::uint64_t>(item))];
  }
};

// Each fills its part of `kernels`. Elementwise kernels that none replaces stay as they start, from
// `ops::plain_kernels()`.
void install_arithmetic(Target target, Kernels& kernels);
void install_casts(Target target, Kernels& kernels);
void install_complex(Target target, Kernels& kernels);
void install_copies(Target target, Kernels& kernels);
void install_division(Target target, Kernels& kernels);
void install_math(Target target, Kernels& kernels);
void install_products(Target target, Kernels& kernels);
void install_random(Target target, Kernels& kernels);
void install_reductions(Target target, Kernels& kernels);
void install_small(Target target, Kernels& kernels);
void install_small_product(Target target, Kernels& kernels);

}  // namespace ndfuse::devices::cpu
