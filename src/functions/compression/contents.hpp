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

/// An int8 from -127 to 127 is a level in its block's range, and -128 is NaN.
inline constexpr int top_level = 127;
double value_of_level(int level, const Range& range) noexcept;

/// Blosc2's chunks, in order.
struct Chunks {
  /// Keeps alive the context that the buffers are charged to.
  std::shared_ptr<ContextState> payer = this_context().share();
  std::vector<Buffer> buffers = {};
  /// With int8, one for each block of each chunk.
  std::vector<Range> ranges = {};
  double max_error = 0;
};

/// All that a compressed array is made of.
struct Contents {
  Geometry geometry;
  DType dtype = float64;
  CompressOptions options = {};
  Chunks chunks = {};

  /// That of the elements in the chunks.
  DType stored_dtype() const noexcept {
    if (options.lossy == Lossy::none) return dtype;
    return options.lossy == Lossy::float16 ? float16 : int8;
  }
};

Array array_of(Contents contents);
/// Those of the storage of `x`, or null if that is not compressed.
const Contents* contents_of(const Array& x) noexcept;

/// Call it before anything of Blosc2's.
void start_blosc();

}  // namespace ndfuse::compression
