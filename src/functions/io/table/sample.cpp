// Chooses a table's delimiter by counting the values that each candidate finds.
#include "functions/io/table/sample.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"

namespace ndfuse::io::table {
namespace {

/// Whether the cell counts in favour of a delimiter. "1," does not: it would let blanks split "1,
/// 2, 3" as well as commas do.
bool is_value(const Cell& cell) {
  return cell.kind == Cell::Kind::missing ||
         (cell.is_number() && !cell.source.ends_with(',') && !cell.source.starts_with(','));
}

bool is_parted_by_commas(const Row& row) {
  Cursor cursor(row.source, ',');
  const Row parted(cursor, {});
  return row.numbers() == 0 && parted.numbers() == std::ssize(parted.cells);
}

bool has_header(const Sample& sample) {
  return std::ranges::any_of(sample.rows, [&](const Row& row) {
    return row.cells.size() == sample.width && row.count(Cell::Kind::text) == std::ssize(row.cells);
  });
}

/// Whether blanks find more numbers only by cutting up the text cells of `parted`, such as dates.
bool splits_text(const Sample& by_blanks, const Sample& parted) {
  if (parted.width < 2 || parted.values == 0) return false;
  if (has_header(parted) && !has_header(by_blanks)) return true;
  const auto is_left_over = [&](const Cell& cell) {
    return parted.delimiter == '\t'
               ? cell.kind == Cell::Kind::text
               : !is_value(cell) && cell.source.find(parted.delimiter) != std::string_view::npos;
  };
  return std::ranges::any_of(by_blanks.rows, [&](const Row& row) {
    return row.cells.size() == by_blanks.width && row.numbers() > 0 &&
           std::ranges::any_of(row.cells, is_left_over);
  });
}

}  // namespace

Row::Row(Cursor& cursor, const Notation& notation) {
  const char* const start = cursor.at;
  cursor.skip_padding();
  do {
    const std::string_view raw = cursor.take_cell();
    // The width is not known yet, so only a # between blanks, and not inside text, starts a
    // comment.
    const bool is_comment = cursor.delimiter == ' ' && raw == "#" && !cells.empty();
    const std::size_t mark = raw.find(" # ");
    const Cell before = Cell::of(raw.substr(0, mark), notation);
    const bool has_comment = mark != std::string_view::npos && before.is_number();
    if (!is_comment)
      cells.push_back(has_comment || mark == std::string_view::npos ? before
                                                                    : Cell::of(raw, notation));
    if (is_comment || has_comment) cursor.take_line();
  } while (cursor.next_cell());
  source = {start, cursor.at};
}

std::int64_t Row::count(Cell::Kind kind) const noexcept {
  return std::ranges::count(cells, kind, &Cell::kind);
}

std::int64_t Row::numbers() const noexcept {
  return std::ranges::count_if(cells, &Cell::is_number);
}

std::size_t Row::used() const noexcept {
  std::size_t size = cells.size();
  while (size > 0 && cells[size - 1].kind == Cell::Kind::blank) --size;
  return size;
}

Sample::Sample(std::string_view lines, char between, const Notation& notation)
    : delimiter(between) {
  constexpr std::size_t most_rows = 1000;
  std::map<std::size_t, std::int64_t> values_by_width;
  std::array<std::string_view, 2> comments;
  for (Cursor cursor(lines, between); cursor.at != cursor.end && rows.size() < most_rows;) {
    if (cursor.at - lines.begin() > std::int64_t{enough_bytes} && rows.size() >= enough_rows) break;
    if (cursor.at_comment(notation)) {
      comments = {comments[1], trimmed(cursor.take_line()).substr(1)};
    } else if (cursor.at_empty_row()) {
      cursor.take_line();
    } else {
      Row& row = rows.emplace_back(cursor, notation);
      row.comments = std::exchange(comments, {});
      values_by_width[row.cells.size()] += std::ranges::count_if(row.cells, is_value);
    }
    if (cursor.at != cursor.end) ++cursor.at;
  }
  for (const auto& [cells, count] : values_by_width) {
    if (count > values) width = cells;
    values = std::max(values, count);
  }
}

std::int64_t Sample::count(Cell::Kind kind) const noexcept {
  std::int64_t total = 0;
  for (const Row& row : rows) total += row.cells.size() == width ? row.count(kind) : 0;
  return total;
}

Sample Sample::of(std::string_view lines, std::optional<char> given, const Notation& notation,
                  bool prefers_tabs) {
  Sample best(lines, given.value_or('\t'), notation);
  if (given) return best;
  // "1,5" is one number here, unless other lines have numbers only when commas part them.
  if ((prefers_tabs || notation.decimal == ',') && best.count(Cell::Kind::comma_number) > 0 &&
      std::ranges::none_of(best.rows, is_parted_by_commas))
    return best;
  // In a tie the earlier wins: "1,5;2,5" has two numbers either way.
  for (const char delimiter : {';', ',', ' '}) {
    Sample other(lines, delimiter, notation);
    if (other.values > best.values && (delimiter != ' ' || !splits_text(other, best)))
      best = std::move(other);
  }
  return best;
}

}  // namespace ndfuse::io::table
