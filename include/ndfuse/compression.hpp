// Arrays that stay compressed in memory while they are computed on.

#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "ndfuse/array.hpp"

namespace ndfuse {

class TurnLock;

namespace detail {
class CompressorState;
}

/// The compression algorithm. `lz4` is faster, and `zstd` gives smaller results.
enum class Codec : std::uint8_t { zstd, lz4 };

// GCC takes these enumerators to hide the constants of the same names.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
/// The narrower form to which float32 or float64 elements are rounded before compression.
enum class Lossy : std::uint8_t {
  /// No rounding: the compression is lossless.
  none,
  /// Half precision, with an error of at most `max(abs(x) / 2048, 2^-25)`. A finite number too
  /// large for float16, whose maximum is 65504, throws `ArgumentError`.
  float16,
  /// 255 levels from the smallest to the largest element of each block. The error is at most 1/508
  /// of that range, plus rounding. NaN is kept, and an infinity throws `ArgumentError`.
  int8,
};
#pragma GCC diagnostic pop

/// Returns "zstd" or "lz4".
NDFUSE_API std::string to_string(Codec codec);
/// Returns "none", "float16" or "int8".
NDFUSE_API std::string to_string(Lossy lossy);

/// Options of `compress` and `Compressor`.
struct CompressOptions {
  /// The compression algorithm.
  Codec codec = Codec::zstd;
  /// The effort, from 1 (fastest) to 9 (smallest). Any other value throws `ArgumentError`.
  int level = 3;
  /// How elements are rounded first. Rounding any dtype but float32 or float64 throws `DTypeError`.
  Lossy lossy = Lossy::none;
};

/// Returns a read-only compressed copy of `x` on the CPU, with its dtype and shape. Every function
/// accepts the result, and its views are compressed too. Elementwise ops and reductions decode it a
/// block at a time; `copy` expands it.
NDFUSE_API Array compress(const Array& x, const CompressOptions& options = {});

/// Builds a compressed array piece by piece, so that the uncompressed whole is never in memory.
/// Threads may share a compressor; their calls run one at a time.
class NDFUSE_API Compressor {
 public:
  /// Makes an empty compressor. Invalid options throw `ArgumentError`.
  explicit Compressor(const CompressOptions& options = {});
  /// Takes over the pieces of another compressor, which is left empty.
  Compressor(Compressor&&) noexcept;
  /// Drops this compressor's pieces and takes over those of another, which is left empty.
  Compressor& operator=(Compressor&&) noexcept;
  ~Compressor();

  /// Appends `x` along the first axis. Throws `DTypeError` or `ShapeError` unless its dtype and
  /// other axes are those of the first piece. If it throws, nothing has been added.
  void append(const Array& x);
  /// Returns all appended pieces as one compressed array, and empties the compressor for reuse.
  /// Throws `ArgumentError` if nothing was appended.
  Array finish();

 private:
  CompressOptions options_;
  std::unique_ptr<detail::CompressorState> state_;
  std::shared_ptr<TurnLock> lock_;
};

/// How an array was compressed, as `compression_info` reports it.
struct CompressionInfo {
  /// The compression algorithm.
  Codec codec = Codec::zstd;
  /// How the elements were rounded before compression.
  Lossy lossy = Lossy::none;
  /// The memory that the compressed data takes, in bytes.
  std::int64_t compressed_bytes = 0;
  /// The largest measured difference between an element and its original value.
  double max_error = 0;
};

/// Describes the compressed array `x`, or the whole array that `x` is a view of. Throws
/// `ArgumentError` if `x` is not compressed.
NDFUSE_API CompressionInfo compression_info(const Array& x);

}  // namespace ndfuse
