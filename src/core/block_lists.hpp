// Each thread's lists of the small blocks that it has freed. A call on small arrays is mostly
// allocation, and malloc's own lists are short, and end at 1 KB.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <utility>
#include <vector>

#include "core/thread_state.hpp"

namespace ndfuse {

#ifdef NDFUSE_ADDRESS_SANITIZER
/// The sanitizer has to see each block freed.
inline constexpr std::size_t largest_listed = 0;
#else
inline constexpr std::size_t largest_listed = std::size_t{64} << 10U;
#endif

/// Sizes go up by 64 bytes as far as 1 KB, and then in four steps for each doubling.
struct SizeClass {
  constexpr explicit SizeClass(std::size_t wanted) noexcept {
    const std::size_t shift = wanted <= 1024 ? 6 : std::bit_width(wanted - 1) - 3;
    const std::size_t steps = ((wanted - 1) >> shift) + 1;
    bytes = steps << shift;
    index = wanted <= 1024 ? steps : steps + (4 * shift) - 20;
  }

  std::size_t bytes = 0;
  std::size_t index = 0;
};

/// A block from this thread's lists, or null if they have none of that size, which is not 0.
inline void* take_listed_block(std::size_t bytes) noexcept {
  if (bytes > largest_listed) return nullptr;
  const SizeClass size(bytes);
  ThreadState::FreeBlocks& lists = thread_state().free_blocks;
  void* const block = lists.first[size.index];
  if (block == nullptr) return nullptr;
  lists.first[size.index] = *static_cast<void**>(block);
  lists.room += static_cast<std::int64_t>(size.bytes);
  return block;
}

/// A block from malloc that is fit to be listed later, or null.
inline void* new_block(std::size_t bytes) noexcept {
  return std::malloc(bytes <= largest_listed ? SizeClass(bytes).bytes : bytes);
}

/// Gives all that this thread's lists hold back to malloc.
void empty_block_lists() noexcept;

/// Any thread may free a block. `bytes` is what was asked for.
inline void free_block(void* block, std::size_t bytes) noexcept {
  if (bytes > largest_listed) return std::free(block);
  const SizeClass size(bytes);
  ThreadState::FreeBlocks& lists = thread_state().free_blocks;
  if (lists.room < static_cast<std::int64_t>(size.bytes)) [[unlikely]] {
    std::free(block);
    return empty_block_lists();
  }
  lists.room -= static_cast<std::int64_t>(size.bytes);
  *static_cast<void**>(block) = std::exchange(lists.first[size.index], block);
}

inline void* allocate_block(std::size_t bytes) {
  void* block = take_listed_block(bytes);
  if (block == nullptr) block = new_block(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

/// A base of the objects that most calls make and free.
struct Listed {
  // NOLINTNEXTLINE(misc-new-delete-overloads): the sized form is its pair
  static void* operator new(std::size_t bytes) { return allocate_block(bytes); }
  static void operator delete(void* block, std::size_t bytes) noexcept { free_block(block, bytes); }
};

template <class T>
struct ListedAllocator {
  using value_type = T;

  ListedAllocator() = default;
  template <class Other>
  ListedAllocator(const ListedAllocator<Other>& /*other*/) noexcept {}

  // NOLINTBEGIN(bugprone-sizeof-expression): the elements may be pointers
  T* allocate(std::size_t count) { return static_cast<T*>(allocate_block(count * sizeof(T))); }
  void deallocate(T* data, std::size_t count) noexcept {
    free_block(static_cast<void*>(data), count * sizeof(T));
  }
  // NOLINTEND(bugprone-sizeof-expression)
  friend bool operator==(const ListedAllocator&, const ListedAllocator&) = default;
};

/// For the vectors that each pass makes anew.
template <class T>
using ListedVector = std::vector<T, ListedAllocator<T>>;

}  // namespace ndfuse
