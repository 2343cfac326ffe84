// The first step of `Gpu::run`: decides how a program's loop is divided among GPU threads.
#pragma once

#include <vector>

#include "devices/cuda/codegen/kernel_key.hpp"

namespace ndfuse::devices::cuda {

/// Splits a program into a `KernelKey`, which decides the kernels' text, and the arguments with
/// which to launch them.
class Schedule {
 public:
  explicit Schedule(Program given);

  const KernelKey& key() const noexcept { return key_; }

  /// The device memory needed for partial results of reductions. If it is not 0, the first kernel
  /// leaves them there, and a second kernel merges them.
  std::int64_t scratch_bytes() const noexcept;

  struct Launch {
    unsigned blocks = 0;
    std::vector<Cell> arguments;
  };
  /// The launch of the kernel "pass".
  Launch first(std::byte* scratch) const;
  /// The launch of the kernel "finish", which is needed only if there is scratch.
  Launch second(std::byte* scratch) const;

  /// The choices made, for the verbose log.
  std::string describe() const;

 private:
  void arrange_elementwise();
  void arrange_reduction();
  void make_key();
  std::int64_t partial_bytes(const Step& reduce) const noexcept;
  Launch launch(std::int64_t threads, std::initializer_list<std::int64_t> geometry,
                std::byte* scratch) const;

  Program program_;
  KernelKey key_;

  /// With no reduction, threads take tiles of `1 << row_bits_` rows by `1 << pack_bits_` packs.
  /// Both are 0 unless an operand is transposed.
  int row_bits_ = 0;
  int pack_bits_ = 0;

  /// A reduction has `results_` results, of `length_` elements each. `chunks_` teams of `1 <<
  /// lane_bits_` threads share each result.
  std::int64_t results_ = 1;
  std::int64_t length_ = 1;
  std::int64_t chunks_ = 1;
  int lane_bits_ = 0;
};

}  // namespace ndfuse::devices::cuda
