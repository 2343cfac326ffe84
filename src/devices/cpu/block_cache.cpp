// Finds a decoded block in a thread's cache, or decodes it into a new or an evicted slot.
#include "devices/cpu/block_cache.hpp"

#include <algorithm>
#include <exception>
#include <new>

#include "core/tuning.hpp"

namespace ndfuse::devices::cpu {

BlockCache::BlockCache(const Program& program, ContextState& payer, int threads)
    : payer_(&payer), threads_(threads) {
  constexpr std::int64_t most_slots = 256;
  bands_.reserve(program.inputs.size());
  for (const Binding& load : program.inputs) {
    if (load.blocks == nullptr || std::ranges::count(sources_, load.blocks, &Source::blocks) != 0)
      continue;
    Source& source = sources_.emplace_back(Source{load.blocks, load.blocks->decoder()});
    source.most_slots =
        std::clamp<std::int64_t>(tuning.decoded_bytes / load.blocks->block_bytes(), 1, most_slots);
    source.slots.reserve(source.most_slots);
    source.given_up.resize(source.most_slots, -1);
    source.slots.push_back({Buffer(payer, load.blocks->block_bytes())});
  }
}

BlockCache::Decoded BlockCache::holding(const CompressedBlocks& blocks,
                                        const std::byte* address) noexcept {
  Source& source = *std::ranges::find(sources_, &blocks, &Source::blocks);
  source.current = find_or_decode(source, address - CompressedBlocks::origin());
  Slot& slot = source.slots[source.current];
  slot.last_use = ++clock_;
  return {slot.memory.data(), CompressedBlocks::origin() + slot.extent.begin,
          CompressedBlocks::origin() + slot.extent.end};
}

Band* BlockCache::band_for(const Crossing& crossing) noexcept {
  const Source& source = *std::ranges::find(sources_, crossing.blocks, &Source::blocks);
  const std::int64_t all_blocks = (crossing.bytes / crossing.blocks->block_bytes()) + 2;
  if (crossing.period == 0 || std::cmp_less(source.evictions, 2 * all_blocks)) return nullptr;
  const auto found = std::ranges::find(bands_, &crossing, &Band::crossing);
  return found != bands_.end() ? &*found : &bands_.emplace_back(crossing, 4 * threads_, *payer_);
}

std::size_t BlockCache::find_or_decode(Source& source, std::int64_t offset) noexcept {
  // Blocks tend to be read again in the order in which they came.
  for (std::size_t tried = 0, at = source.current; tried < source.slots.size(); ++tried) {
    const CompressedBlocks::Extent& extent = source.slots[at].extent;
    if (extent.begin <= offset && offset < extent.end) return at;
    if (++at == source.slots.size()) at = 0;
  }
  const CompressedBlocks::Extent extent = source.blocks->holding(offset);
  const std::size_t at = vacate(source, extent.index);
  source.slots[at].extent = extent;
  if (!source.decoder->decode(extent.index, source.slots[at].memory.data())) has_failed_ = true;
  return at;
}

std::size_t BlockCache::vacate(Source& source, std::int64_t index) noexcept {
  std::vector<Slot>& slots = source.slots;
  if (slots.size() < source.most_slots && std::ranges::count(source.given_up, index) != 0) {
    try {
      slots.push_back({Buffer(*payer_, source.blocks->block_bytes())});
      return slots.size() - 1;
    } catch (const std::exception&) {
      // There is no memory for more slots, so the pass goes on with those that it has.
      source.most_slots = slots.size();
    }
  }
  const auto oldest = std::ranges::min_element(slots, {}, &Slot::last_use);
  source.given_up[source.evictions++ % source.given_up.size()] = oldest->extent.index;
  return oldest - slots.begin();
}

void BlockCache::throw_if_failed() const {
  if (has_failed_) throw std::bad_alloc();
}

}  // namespace ndfuse::devices::cpu
