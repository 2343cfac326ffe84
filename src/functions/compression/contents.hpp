// What a compressed array holds: Blosc2's chunks, and how to decode them. `encode` or a .b2nd file
// supplies the chunks, and `array_of` makes them an array that passes can read.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/memory.hpp"
#include "functions/compression/geometry.hpp"
#include "ndfuse/compression.hpp"

namespace ndfuse::compression {

/// The least and greatest element of a block that is kept as int8.
using Range = std::array<double, 2>;

/// In `Lossy::int8`, -127 to 127 are evenly spaced *levels* over a block's range, and -128 is NaN.
inline constexpr int top_level = 127;
double value_of_level(int level, const Range& range) noexcept;

/// Blosc2's chunks, in order.
struct Chunks {
  /// Keeps alive the context that the buffers are charged to.
  std::shared_ptr<ContextState> payer = this_context().share();
  std::vector<Buffer> buffers = {};
  /// With `Lossy::int8`, the range of each block of each chunk.
  std::vector<Range> ranges = {};
  /// The most by which lossy rounding changed any element.
  double max_error = 0;
};

/// All that a compressed array is made of.
struct Contents {
  Geometry geometry;
  DType dtype = float64;
  CompressOptions options = {};
  Chunks chunks = {};

  /// The dtype of the elements in the chunks.
  DType stored_dtype() const noexcept {
    if (options.lossy == Lossy::none) return dtype;
    return options.lossy == Lossy::float16 ? float16 : int8;
  }
};

/// A read-only array whose storage is these contents.
Array array_of(Contents contents);
/// The contents of the storage of `x`, or null if that is not compressed.
const Contents* contents_of(const Array& x) noexcept;

/// Initialises Blosc2, once. Call it before any function of Blosc2's.
void start_blosc();

}  // namespace ndfuse::compression
