// The constants that the kernels and the host code that launches them must agree on.
#pragma once

namespace ndfuse::kernels {

inline constexpr int block_threads = 256;
inline constexpr int warp_threads = 32;

/// The adjacent elements that a thread of a reduction takes at a time. It is part of the order of
/// summation, so it cannot depend on what else is in the pass.
inline constexpr int reduction_pack = 4;

/// The elements that a thread of a scan loads at a time.
inline constexpr int scan_pack = 4;

/// The elements of a mask that one warp counts and selects by.
inline constexpr int mask_piece = 2048;

/// The elements that a block sorts in its shared memory, and so the longest row sorted that way.
inline constexpr int short_sort_tile = 2048;
/// The elements that a block moves in one pass of a radix sort, and the values of a digit.
inline constexpr int radix_tile = 4096;
inline constexpr int radix_digits = 256;

/// With more terms than this, a limb of a sum in fixed point would keep under 31 bits of each.
inline constexpr int most_fixed_point_terms = 0x7fff'ffff;

/// The most bytes that a reducer, or the state of a scan, takes, for elements of `item` bytes.
constexpr int reducer_bytes(int item) { return item > 8 ? 32 : 16; }

}  // namespace ndfuse::kernels
