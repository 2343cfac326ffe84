// The shapes of a compressed array's chunks and blocks, which the encoder, the decoder and .b2nd
// files share.
#pragma once

#include <cstdint>

#include "functions/array/boxes.hpp"

namespace ndfuse::compression {

/// How an array is cut up, in Blosc2's terms. A *chunk* is compressed at one time, and is made of
/// *blocks*, which are decoded one at a time. Both are padded at the array's edges.
struct Geometry {
  Shape shape;
  Shape block;
  Shape chunk;

  /// ndfuse's own choice: blocks of up to `tuning.block_bytes`, and up to 16 of them in a chunk.
  static Geometry of(const Shape& shape, DType dtype);

  /// Whether each block, and each chunk, is a run of elements in C order. The spans below, and so
  /// decoding, need that. A file from another program may not have it.
  bool is_sequential() const;

  Boxes chunks() const { return {shape, chunk}; }
  std::int64_t blocks_per_chunk() const noexcept;
  /// After how many elements the blocks start afresh. With shape (3, 1000) and blocks of (1, 300)
  /// it is 1000, and the fourth block of each row is part full.
  std::int64_t block_span() const;
  /// After how many blocks the chunks start afresh.
  std::int64_t chunk_span() const;
};

}  // namespace ndfuse::compression
