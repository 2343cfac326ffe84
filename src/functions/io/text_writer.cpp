// Passes the buffered text to the file, through zlib if it is to be gzipped.
#include "functions/io/text_writer.hpp"

#include <vector>

#include "functions/io/gzip.hpp"

namespace ndfuse::io {

TextWriter::TextWriter(const std::filesystem::path& path)
    : file_(path), compresses_(lower_case(path.extension().string()) == ".gz") {
  if (compresses_ && deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, 8,
                                  Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
}

TextWriter::~TextWriter() {
  if (compresses_) deflateEnd(&stream_);
}

void TextWriter::commit() {
  flush(Z_FINISH);
  file_.commit();
}

void TextWriter::flush(int mode) {
  if (compresses_) {
    std::vector<Bytef> packed(chunk);
    stream_.next_in = reinterpret_cast<Bytef*>(pending_.data());
    stream_.avail_in = pending_.size();
    do {
      stream_.next_out = packed.data();
      stream_.avail_out = chunk;
      deflate(&stream_, mode);
      file_.write(packed.data(), chunk - stream_.avail_out);
    } while (stream_.avail_out == 0);
  } else {
    file_.write(pending_);
  }
  pending_.clear();
}

}  // namespace ndfuse::io
