// Device code that loads and stores packs. A pack is the few adjacent elements that a thread works
// on at a time, so that it can move them in one access. At the end of a row, only the first `count`
// of them exist.
#pragma once

#include <cstdint>

namespace ndfuse::kernels {

template <class T, int size>
struct alignas(sizeof(T) * size < 16 ? sizeof(T) * size : 16) Pack {
  T at[size];
};

/// Whether the pack is full and aligned, so that it can be moved as a whole.
template <class T, int size>
__forceinline__ bool is_whole_pack(const T* first, int count) {
  return count == size && reinterpret_cast<std::uint64_t>(first) % alignof(Pack<T, size>) == 0;
}

/// Loads `count` elements, `stride` apart. The rest of the pack is zero.
template <int size, class T, class Index>
__forceinline__ Pack<T, size> load_strided(const T* first, Index stride, int count) {
  Pack<T, size> pack = {};
#pragma unroll
  for (int e = 0; e < size; ++e) {
    if (e < count) pack.at[e] = first[e * stride];
  }
  return pack;
}

template <int size, class T>
__forceinline__ Pack<T, size> load_adjacent(const T* first, int count) {
  if (is_whole_pack<T, size>(first, count)) return *reinterpret_cast<const Pack<T, size>*>(first);
  return load_strided<size>(first, 1, count);
}

template <class T, int size, class Index>
__forceinline__ void store_strided(T* first, Index stride, int count, const Pack<T, size>& pack) {
#pragma unroll
  for (int e = 0; e < size; ++e) {
    if (e < count) first[e * stride] = pack.at[e];
  }
}

template <class T, int size>
__forceinline__ void store_adjacent(T* first, int count, const Pack<T, size>& pack) {
  if (is_whole_pack<T, size>(first, count)) *reinterpret_cast<Pack<T, size>*>(first) = pack;
  else store_strided(first, 1, count, pack);
}

}  // namespace ndfuse::kernels
