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

enum class Codec : std::uint8_t { zstd, lz4 };

// GCC takes these enumerators to hide the constants of the same names.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
/// What float32 or float64 elements are cut down to before they are compressed.
enum class Lossy : std::uint8_t {
  none,
  /// The error is at most `max(|x| / 2048, 2^-25)`. A number past 65504 is an `ArgumentError`.
  float16,
  /// 255 levels from the least to the greatest element of each block. The error is at most a 508th
  /// of that range, plus rounding. NaN is kept, and an infinity is an `ArgumentError`.
  int8,
};
#pragma GCC diagnostic pop

NDFUSE_API std::string to_string(Codec codec);
NDFUSE_API std::string to_string(Lossy lossy);

struct CompressOptions {
  Codec codec = Codec::zstd;
  /// From 1, the quickest, to 9, the smallest.
  int level = 3;
  Lossy lossy = Lossy::none;
};

/// A read-only array of kind compressed, on the CPU, with the dtype and shape of `x`. Every
/// function takes it. Passes decode it a block at a time, and its views are compressed too.
NDFUSE_API Array compress(const Array& x, const CompressOptions& options = {});

/// Builds a compressed array piece by piece, so that the whole is never in memory. Threads may
/// share one, and then take turns.
class NDFUSE_API Compressor {
 public:
  explicit Compressor(const CompressOptions& options = {});
  Compressor(Compressor&&) noexcept;
  Compressor& operator=(Compressor&&) noexcept;
  ~Compressor();

  /// Joins `x` on along the first axis. Its dtype and other axes must be those of the first piece.
  /// If it throws, nothing has been added.
  void append(const Array& x);
  /// All that was appended. The compressor then starts afresh.
  Array finish();

 private:
  CompressOptions options_;
  std::unique_ptr<detail::CompressorState> state_;
  std::shared_ptr<TurnLock> lock_;
};

struct CompressionInfo {
  Codec codec = Codec::zstd;
  Lossy lossy = Lossy::none;
  /// The memory that it takes.
  std::int64_t compressed_bytes = 0;
  /// The most by which any element differs from the one that was given, as measured.
  double max_error = 0;
};

/// Of a compressed array, or of the one that `x` is a view of.
NDFUSE_API CompressionInfo compression_info(const Array& x);

}  // namespace ndfuse
