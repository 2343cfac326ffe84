// Splits the lines of a table into cells, and tells what each cell holds. Both the search for the
// layout and the parser of rows use it.
#pragma once

#include <fast_float/fast_float.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "functions/io/line_reader.hpp"

namespace ndfuse::io::table {

/// How a table writes its numbers and its missing values.
struct Notation {
  Notation() = default;
  Notation(std::optional<char> mark, const std::vector<std::string>& na_values);

  /// The decimal mark. If it is not set, a point or a comma will do.
  std::optional<char> decimal;
  /// The caller's marks for missing values. The words are sorted.
  std::vector<std::string> missing_words;
  std::vector<double> missing_numbers;
};

struct Cell {
  enum class Kind : std::uint8_t {
    blank,
    /// NA and the like.
    missing,
    number,
    /// A number with a decimal point.
    point_number,
    /// A number with a decimal comma.
    comma_number,
    /// Such as 1,234: the comma may mark decimals, as `value` takes it to, or thousands.
    unclear_number,
    text,
  };

  /// The cell's text, without its quotes and padding.
  std::string_view source;
  /// NaN unless the cell is a number.
  double value;
  Kind kind;
  bool is_quoted = false;

  static Cell of(std::string_view raw, const Notation& notation) noexcept;

  bool is_number() const noexcept { return kind >= Kind::number && kind != Kind::text; }
  /// The text as a column's name, with each doubled quote made single.
  std::string name() const;
};

/// Parses the number that starts at `first`, and returns its end, or `first` if there is none.
template <class T>
const char* parse_number(const char* first, const char* last, char decimal, T& value) noexcept {
  const fast_float::parse_options options(
      fast_float::chars_format::general | fast_float::chars_format::allow_leading_plus, decimal);
  const auto parsed = fast_float::from_chars_advanced(first, last, value, options);
  const bool fits = parsed.ec == std::errc{} ||
                    (std::floating_point<T> && parsed.ec == std::errc::result_out_of_range);
  return fits ? parsed.ptr : first;
}

/// Goes through whole lines, a cell at a time. A record is a line, or more if a cell's quotes hold
/// a line end.
struct Cursor {
  const char* at;
  const char* end;
  /// A space here stands for any run of spaces and tabs.
  char delimiter;
  /// Whether the text ended inside quotes.
  bool is_in_quotes = false;

  Cursor(std::string_view lines, char between) noexcept
      : at(lines.begin()), end(lines.end()), delimiter(between) {}

  bool at_record_end() const noexcept { return at == end || ends_line(*at); }
  bool ends_cell(const char* place) const noexcept {
    return place == end || *place == delimiter || ends_line(*place) ||
           (delimiter == ' ' && *place == '\t');
  }
  void skip_padding() noexcept {
    while (at != end && (*at == ' ' || (*at == '\t' && delimiter != '\t'))) ++at;
  }
  /// Passes the delimiter after a cell. False if the record ends there.
  bool next_cell() noexcept {
    if (at_record_end()) return false;
    ++at;
    skip_padding();
    return delimiter != ' ' || !at_record_end();
  }

  std::string_view take_cell() noexcept;
  std::string_view take_line() noexcept;
  void skip_record() noexcept;

  /// Whether the line is a comment. It must start with #, and not look like a row of `width` cells
  /// whose first is a spreadsheet's error, such as #N/A, or with `has_labels`, a label. `width` is
  /// 0 until it is known.
  bool at_comment(const Notation& notation, std::size_t width = 0,
                  bool has_labels = false) const noexcept;
  /// Whether the line has nothing but delimiters and empty cells.
  bool at_empty_row() const noexcept;
};

}  // namespace ndfuse::io::table
