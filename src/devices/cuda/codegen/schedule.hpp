#pragma once

#include <vector>

#include "devices/cuda/codegen/kernel_key.hpp"

namespace ndfuse::devices::cuda {

/// A program as kernel launches.
class Schedule {
 public:
  explicit Schedule(Program given);

  const KernelKey& key() const noexcept { return key_; }

  /// If this is not 0, the first kernel leaves partial results in scratch, and a second merges
  /// them.
  std::int64_t scratch_bytes() const noexcept;

  struct Launch {
    unsigned blocks = 0;
    std::vector<Cell> arguments;
  };
  Launch first(std::byte* scratch) const;
  Launch second(std::byte* scratch) const;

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

  /// Without a fold, a block takes a tile of this many rows and packs, as logarithms.
  int row_bits_ = 0;
  int pack_bits_ = 0;

  /// With one, `chunks_` teams of `1 << lane_bits_` threads share each result.
  std::int64_t results_ = 1;
  std::int64_t length_ = 1;
  std::int64_t chunks_ = 1;
  int lane_bits_ = 0;
};

}  // namespace ndfuse::devices::cuda
