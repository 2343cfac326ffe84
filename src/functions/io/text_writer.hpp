// The output that the writers of tables and Matrix Market share.
#pragma once

#include <zlib.h>

#include <array>
#include <charconv>
#include <string>

#include "functions/io/output.hpp"

namespace ndfuse::io {

/// A text file, which is gzipped if its name says so.
class TextWriter : Noncopyable {
 public:
  explicit TextWriter(const std::filesystem::path& path);
  ~TextWriter();

  void write(std::string_view part) {
    pending_ += part;
    if (pending_.size() >= chunk) flush(Z_NO_FLUSH);
  }

  /// Writes the fewest digits that read back as the same number, and then the character `after`.
  template <class T>
  void write(T number, char after) {
    std::array<char, 40> digits = {};
    char* const end = std::to_chars(digits.begin(), digits.end() - 1, number).ptr;
    *end = after;
    write({digits.begin(), end + 1});
  }

  void commit();

 private:
  static constexpr std::size_t chunk = 1U << 16U;

  void flush(int mode);

  OutputFile file_;
  bool compresses_;
  z_stream stream_ = {};
  std::string pending_;
};

}  // namespace ndfuse::io
