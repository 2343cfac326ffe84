// Lists that are full are emptied whole, so that sizes which are no longer used cannot fill them.
#include "core/block_lists.hpp"

namespace ndfuse {

static_assert(SizeClass(1024).index + 1 == SizeClass(1025).index);
static_assert(SizeClass(std::size_t{64} << 10U).index + 1 ==
              ThreadState::FreeBlocks().first.size());

void empty_block_lists() noexcept {
  constexpr std::int64_t most_bytes = std::int64_t{512} << 10U;
  ThreadState& state = thread_state();
  for (void*& first : state.free_blocks.first) {
    while (first != nullptr) {
      void* const next = *static_cast<void**>(first);
      std::free(std::exchange(first, next));
    }
  }
  state.free_blocks.room = state.is_ending ? 0 : most_bytes;
}

}  // namespace ndfuse
