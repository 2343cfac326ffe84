#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/memory.hpp"

namespace ndfuse::io {

class TextSource;

inline bool ends_line(char c) noexcept { return c == '\n' || c == '\r'; }
inline bool is_blank(char c) noexcept { return c == ' ' || c == '\t'; }

/// A carriage return with a line feed after it counts once.
std::int64_t count_line_ends(std::string_view lines) noexcept;

/// The lines of a text file, gzipped or not, with any line end and no byte-order mark.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{64} << 20U;

  /// With an `encoding`, the lines are UTF-8, and otherwise the file's bytes. With `most_lines`,
  /// the file is taken to end after so many.
  explicit LineReader(const std::filesystem::path& path,
                      const std::optional<std::string>& encoding = std::nullopt,
                      std::optional<std::int64_t> most_lines = std::nullopt);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  /// Valid until the next call.
  std::optional<std::string_view> next();
  /// The same for whole lines, with their ends, of at least so many bytes if the file has them.
  std::string_view next_block(std::size_t bytes);
  /// The same without passing them. `pass` then takes the whole lines that the block starts with.
  std::string_view peek_block(std::size_t bytes);
  void pass(std::string_view lines) noexcept;
  /// Whether the last block reached the end of the file.
  bool has_ended() const noexcept { return has_ended_; }
  /// Of the line last returned, from 1.
  std::int64_t line_number() const noexcept { return line_number_; }

 private:
  /// Appends more of the file to what is unread. False at its end.
  bool refill();
  /// The part of the file's next chunk that is within `most_lines`.
  std::string_view wanted_of(std::string_view chunk) noexcept;

  std::filesystem::path path_;
  std::unique_ptr<TextSource> source_;
  std::optional<std::int64_t> lines_wanted_;
  char last_wanted_ = '\0';
  std::basic_string<char, std::char_traits<char>, Budgeted<char>> buffer_;
  std::size_t begin_ = 0;
  std::int64_t line_number_ = 0;
  bool after_return_ = false;
  bool has_ended_ = false;
};

}  // namespace ndfuse::io
