// Classifies cells, and tells comments from rows that start with #.
#include "functions/io/table/cells.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "core/text.hpp"
#include "functions/io/table/words.hpp"

namespace ndfuse::io::table {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Whether the number looks like 1,234, whose comma may separate thousands.
bool could_group_thousands(std::string_view number) {
  number.remove_prefix(number.find_first_not_of("+-"));
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number.size() == comma + 4 && number[0] != '0';
}

bool means_missing(std::string_view source) {
  constexpr std::array<std::string_view, 6> words = {"na", "n/a", "#n/a", "<na>", "null", "none"};
  return std::ranges::any_of(words, [&](std::string_view word) {
    return std::ranges::equal(word, source, {}, {},
                              [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  });
}

Cell parsed(std::string_view source, std::optional<char> decimal) noexcept {
  using Kind = Cell::Kind;
  if (source.empty()) return {source, nan, Kind::blank};
  for (const char mark : {'.', ','}) {
    double value = 0;
    if (decimal.value_or(mark) != mark ||
        parse_number(source.begin(), source.end(), mark, value) != source.end())
      continue;
    if (source.find(mark) == std::string_view::npos) return {source, value, Kind::number};
    if (mark == '.') return {source, value, Kind::point_number};
    const bool is_unclear = !decimal && could_group_thousands(source);
    return {source, value, is_unclear ? Kind::unclear_number : Kind::comma_number};
  }
  return {source, nan, means_missing(source) ? Kind::missing : Kind::text};
}

}  // namespace

Notation::Notation(std::optional<char> mark, const std::vector<std::string>& na_values)
    : decimal(mark) {
  for (const std::string& given : na_values) {
    const Cell cell = parsed(trimmed(given), std::nullopt);
    if (cell.is_number()) missing_numbers.push_back(cell.value);
    if (cell.kind != Cell::Kind::blank) missing_words.emplace_back(cell.source);
  }
  std::ranges::sort(missing_words);
}

Cell Cell::of(std::string_view raw, const Notation& notation) noexcept {
  std::string_view source = trimmed(raw);
  const bool is_quoted = source.size() >= 2 && source.front() == '"' && source.back() == '"';
  if (is_quoted) source = trimmed(source.substr(1, source.size() - 2));
  Cell cell = parsed(source, notation.decimal);
  if (std::ranges::binary_search(notation.missing_words, source, std::less<>()) ||
      std::ranges::count(notation.missing_numbers, cell.value) > 0)
    cell = {source, nan, Kind::missing};
  cell.is_quoted = is_quoted;
  return cell;
}

std::string Cell::name() const {
  std::string name;
  for (std::size_t at = 0; at < source.size(); at += source.substr(at).starts_with("\"\"") ? 2 : 1)
    name += source[at];
  return name;
}

std::string_view Cursor::take_cell() noexcept {
  const char* const start = at;
  // A doubled quote closes the cell and opens it again.
  while (at != end && *at == '"') {
    at = std::find(at + 1, end, '"');
    is_in_quotes = at == end;
    if (at != end) ++at;
  }
  while (!ends_cell(at)) ++at;
  return {start, at};
}

std::string_view Cursor::take_line() noexcept {
  const char* const start = at;
  at = std::find_if(at, end, ends_line);
  return {start, at};
}

void Cursor::skip_record() noexcept {
  skip_padding();
  do {
    take_cell();
  } while (next_cell());
}

bool Cursor::at_comment(const Notation& notation, std::size_t width,
                        bool has_labels) const noexcept {
  Cursor line = *this;
  line.skip_padding();
  if (line.at == end || *line.at != '#') return false;
  line = Cursor(line.take_line(), delimiter);
  const Cell first = Cell::of(line.take_cell(), notation);
  if (first.kind == Cell::Kind::missing || is_error_cell(first.source)) return false;
  std::size_t cells = 1;
  std::size_t values = 0;
  std::size_t words = 0;
  for (; line.next_cell(); ++cells) {
    const Cell cell = Cell::of(line.take_cell(), notation);
    if (cell.kind == Cell::Kind::text && !may_be_error_cell(cell.source)) ++words;
    else if (cell.kind != Cell::Kind::blank) ++values;
  }
  // With blanks as the delimiter, any comment splits into cells. There a lone # always starts a
  // comment, and so does a doubtful first cell that is followed by a word.
  if (has_labels && cells == width && values > 0 && (delimiter != ' ' || first.source != "#"))
    return false;
  if (!may_be_error_cell(first.source)) return true;
  if (values > 0) return delimiter == ' ' && words > 0;
  const bool is_in_capitals =
      has_letter(first.source) &&
      std::ranges::none_of(first.source, [](char c) { return c >= 'a' && c <= 'z'; });
  return !is_in_capitals || words > 0 || (width != 0 && cells != width);
}

bool Cursor::at_empty_row() const noexcept {
  const char* place = at;
  while (place != end) {
    if (*place == delimiter || is_blank(*place)) ++place;
    else if (std::string_view(place, end).starts_with("\"\"")) place += 2;
    else break;
  }
  return place == end || ends_line(*place);
}

}  // namespace ndfuse::io::table
