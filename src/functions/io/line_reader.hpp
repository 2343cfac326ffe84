// Cuts the text from a `TextSource` into lines, or into blocks of whole lines, for the readers of
// tables, Matrix Market and ND4J's text.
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

/// The lines of a text file, gzipped or not. Lines may end in LF, CR or CRLF, and a byte-order mark
/// is skipped.
class LineReader : Noncopyable {
 public:
  static constexpr std::size_t longest_line = std::size_t{64} << 20U;

  /// With an `encoding`, the lines are UTF-8, and otherwise the file's bytes. With `most_lines`,
  /// the file is taken to end after so many.
  explicit LineReader(const std::filesystem::path& path,
                      const std::optional<std::string>& encoding = std::nullopt,
                      std::optional<std::int64_t> most_lines = std::nullopt);
  ~LineReader();

  /// The next line without its end, or none after the last. It is valid until the next call.
  std::optional<std::string_view> next();
  /// The next whole lines, with their ends: about `bytes` or more, if the file has so many. They
  /// are valid until the next call.
  std::string_view next_block(std::size_t bytes);
  /// Like `next_block`, but does not move on. `pass` then moves past any whole lines that the block
  /// starts with.
  std::string_view peek_block(std::size_t bytes);
  void pass(std::string_view lines) noexcept;
  /// Whether the last block reached the end of the file.
  bool has_ended() const noexcept { return has_ended_; }
  /// The number of the line last returned or passed, counted from 1.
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
  /// Where the unread part of `buffer_` starts.
  std::size_t begin_ = 0;
  std::int64_t line_number_ = 0;
  /// Whether the last line ended in CR, so that an LF which comes next is part of that end.
  bool after_return_ = false;
  bool has_ended_ = false;
};

}  // namespace ndfuse::io
