#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ir/compressed_blocks.hpp"
#include "ir/program.hpp"

namespace ndfuse::devices::cpu {

/// The decoded blocks that one thread has of a program's compressed operands.
///
/// Each operand starts with room for one block, which stays in the processor's cache. It gets more
/// when it needs a block that it gave up not long ago, as far as the budget and its own limit
/// allow.
class BlockCache {
 public:
  BlockCache(const Program& program, ContextState& payer);

  /// Decoded bytes, and the addresses that they stand for. They last until the next call.
  struct Decoded {
    std::byte* data;
    const std::byte* begin;
    const std::byte* end;
  };

  Decoded holding(const CompressedBlocks& blocks, const std::byte* address) noexcept;
  /// Call it when the pass has ended.
  void throw_if_failed() const;

 private:
  struct Slot {
    Buffer memory;
    CompressedBlocks::Extent extent = {};
    std::int64_t last_use = 0;
  };

  struct Source {
    const CompressedBlocks* blocks;
    std::unique_ptr<CompressedBlocks::Decoder> decoder;
    /// Both are reserved in full.
    std::vector<Slot> slots = {};
    std::vector<std::int64_t> given_up = {};
    std::size_t most_slots = 1;
    std::size_t evictions = 0;
    std::size_t current = 0;
  };

  std::size_t find_or_decode(Source& source, std::int64_t offset) noexcept;
  std::size_t vacate(Source& source, std::int64_t index) noexcept;

  ContextState* payer_;
  std::vector<Source> sources_;
  std::int64_t clock_ = 0;
  bool has_failed_ = false;
};

}  // namespace ndfuse::devices::cpu
