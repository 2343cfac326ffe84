// Unpacks gzipped data that lies inside another input, as in ND4J's records. It also has zlib's
// constants for the readers and writers of text and zips.
#pragma once

#include <zlib.h>

#include "core/noncopyable.hpp"
#include "functions/io/input.hpp"

namespace ndfuse::io {

/// Deflate packs no more bytes than this into one.
inline constexpr std::int64_t most_inflation = 1032;
/// The window size that asks zlib for gzip's header and checksum.
inline constexpr int gzip_window = MAX_WBITS + 16;

inline bool starts_as_gzip(Input& input) { return input.peek(2) == "\x1f\x8b"; }

/// The unpacked content of the next `bytes` of another input. Its true size shows only at its end,
/// so `left()` counts from the most that it could be.
class Gunzipped final : public Input {
 public:
  Gunzipped(Input& packed, std::int64_t bytes);
  ~Gunzipped() override { inflateEnd(&stream_); }

  /// Throws unless all has been read, and agrees with its checksum.
  void finish();

 private:
  void fetch(std::byte* out, std::int64_t offset, std::int64_t bytes) override;
  /// Returns how many bytes it wrote. That is fewer than `bytes` only at the end of the data.
  std::int64_t inflate_into(std::byte* out, std::int64_t bytes);

  Input& packed_;
  std::int64_t packed_left_;
  std::string buffer_;
  z_stream stream_ = {};
};

}  // namespace ndfuse::io
