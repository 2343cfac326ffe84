// The constants that the kernels and the host code that launches them must agree on.
#pragma once

namespace ndfuse::kernels {

inline constexpr int block_threads = 256;
inline constexpr int warp_threads = 32;

/// The adjacent elements that a thread of a reduction takes at a time. It is part of the order of
/// summation, so it cannot depend on what else is in the pass.
inline constexpr int reduction_pack = 4;

/// How many consecutive elements along the scanned axis one thread of a scan takes.
inline constexpr int scan_chunk = 32;

/// The size of a `Record` (jobs.hpp), which a sort moves in place of each element.
inline constexpr int record_bytes = 16;

/// The most bytes that a reducer (reducers.hpp) takes, for elements of `item` bytes.
constexpr int reducer_bytes(int item) { return item > 8 ? 32 : 16; }

}  // namespace ndfuse::kernels
