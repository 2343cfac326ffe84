// The first step in reading text, between the file and a `LineReader`.
#pragma once

#include <iconv.h>
#include <zlib.h>

#include "functions/io/input.hpp"

namespace ndfuse::io {

/// A text file's bytes, a chunk at a time: unpacked if it is gzipped, and then decoded to UTF-8.
class TextSource : Noncopyable {
 public:
  /// With no `encoding`, the bytes are given as they are.
  TextSource(const std::filesystem::path& path, const std::optional<std::string>& encoding);
  ~TextSource();

  /// The next chunk, valid until the next call. It is empty at the file's end, and at a `fault`.
  std::string_view next();
  /// Why the text stopped before the file's end, or empty. It is not thrown here, since only the
  /// `LineReader` can say in which line.
  const std::string& fault() const noexcept { return fault_; }

 private:
  // Each step draws on the one before: the file's bytes, zlib's output, and iconv's.
  std::string_view next_stored();
  std::string_view next_unpacked();
  std::string_view next_decoded();

  InputFile file_;
  std::string stored_;

  bool is_gzipped_;
  z_stream stream_ = {};
  bool is_between_members_ = false;
  std::string unpacked_;

  std::string encoding_;
  std::unique_ptr<void, int (*)(iconv_t)> decoder_;
  /// The start of a character that the last chunk cut in two.
  std::string undecoded_;
  std::string decoded_;

  std::string fault_;
};

}  // namespace ndfuse::io
