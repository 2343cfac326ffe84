// Inflates gzipped data with zlib, as it is asked for.
#include "functions/io/gzip.hpp"

namespace ndfuse::io {

Gunzipped::Gunzipped(Input& packed, std::int64_t bytes)
    : Input(text(packed.name(), ", gzipped from offset ", packed.position())),
      packed_(packed),
      packed_left_(bytes) {
  packed.require(bytes, "the gzipped data");
  set_size(bytes * most_inflation);
  if (inflateInit2(&stream_, gzip_window) != Z_OK) throw std::bad_alloc();
}

std::int64_t Gunzipped::inflate_into(std::byte* out, std::int64_t bytes) {
  constexpr std::int64_t step = std::int64_t{1} << 16U;
  stream_.next_out = reinterpret_cast<Bytef*>(out);
  stream_.avail_out = bytes;
  for (int status = Z_OK; stream_.avail_out > 0 && status != Z_STREAM_END;) {
    if (stream_.avail_in == 0) {
      buffer_ = packed_.read_text(std::min(step, packed_left_), "the gzipped data");
      packed_left_ -= std::ssize(buffer_);
      stream_.next_in = reinterpret_cast<Bytef*>(buffer_.data());
      stream_.avail_in = buffer_.size();
    }
    status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) fail("the gzip data is damaged or cut short");
  }
  return bytes - stream_.avail_out;
}

void Gunzipped::fetch(std::byte* out, std::int64_t /*offset*/, std::int64_t bytes) {
  if (inflate_into(out, bytes) < bytes) fail("the gzip data ends early");
}

void Gunzipped::finish() {
  std::byte more = {};
  if (inflate_into(&more, 1) != 0 || stream_.avail_in != 0 || packed_left_ != 0)
    fail("the gzip data has more than was said");
}

}  // namespace ndfuse::io
