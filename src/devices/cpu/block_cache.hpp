// How a pass reads compressed operands: a `Window` asks its thread's cache for the decoded block
// that holds an address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "devices/cpu/band.hpp"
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
  /// `threads` run the pass, each with a cache of its own.
  BlockCache(const Program& program, ContextState& payer, int threads);

  /// One decoded block. `data` has the bytes of the operand's addresses from `begin` up to `end`,
  /// which have no memory behind them. It is valid until the next `holding` of that operand.
  struct Decoded {
    std::byte* data;
    const std::byte* begin;
    const std::byte* end;
  };

  /// The block that holds `address`, which is decoded now if it is not in the cache.
  Decoded holding(const CompressedBlocks& blocks, const std::byte* address) noexcept;
  /// The band for an operand that is read against its order, once its blocks have been decoded over
  /// and over. Until then it is null.
  Band* band_for(const Crossing& crossing) noexcept;
  /// Throws `std::bad_alloc` if a decoder ran out of memory, which `holding` cannot report. Call it
  /// when the pass has ended.
  void throw_if_failed() const;

 private:
  struct Slot {
    Buffer memory;
    CompressedBlocks::Extent extent = {};
    std::int64_t last_use = 0;
  };

  /// One compressed operand, and the slots that hold its decoded blocks.
  struct Source {
    const CompressedBlocks* blocks;
    std::unique_ptr<CompressedBlocks::Decoder> decoder;
    /// Has capacity for `most_slots` from the start, so that it never reallocates during the pass.
    std::vector<Slot> slots = {};
    /// The indices of the blocks that were evicted last, as a ring of fixed size.
    std::vector<std::int64_t> given_up = {};
    std::size_t most_slots = 1;
    std::size_t evictions = 0;
    /// The slot that was used last.
    std::size_t current = 0;
  };

  std::size_t find_or_decode(Source& source, std::int64_t offset) noexcept;
  /// A slot for the block `index`: a new one if that block was evicted lately and there is room,
  /// and otherwise the least recently used.
  std::size_t vacate(Source& source, std::int64_t index) noexcept;

  ContextState* payer_;
  int threads_;
  std::vector<Source> sources_;
  /// Has capacity for all from the start.
  std::vector<Band> bands_;
  std::int64_t clock_ = 0;
  bool has_failed_ = false;
};

}  // namespace ndfuse::devices::cpu
