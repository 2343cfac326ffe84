#pragma once

#include <cstdint>

#include "functions/array/boxes.hpp"

namespace ndfuse::compression {

/// How an array is cut up, in Blosc2's terms: into chunks, which are compressed one at a time, of
/// blocks, which are decoded one at a time. Both are padded at the array's edges.
struct Geometry {
  Shape shape;
  Shape block;
  Shape chunk;

  static Geometry of(const Shape& shape, DType dtype);

  /// Whether the blocks, and the chunks of them, follow the elements' C order. The rest needs that.
  bool is_sequential() const;

  Boxes chunks() const { return {shape, chunk}; }
  std::int64_t blocks_per_chunk() const noexcept;
  /// After how many elements the blocks start afresh, and after how many blocks the chunks do.
  std::int64_t block_span() const;
  std::int64_t chunk_span() const;
};

}  // namespace ndfuse::compression
