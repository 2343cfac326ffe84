// Finds where a table's rows start, past any *titles* (lines of text above the table), the header
// and a line of units. The rule is that a line which could be a row is never skipped: it is left to
// the reader of rows, which reads it or refuses it.
#include "functions/io/table/layout.hpp"

#include <algorithm>
#include <cmath>

#include "functions/io/errors.hpp"
#include "functions/io/table/sample.hpp"
#include "functions/io/table/words.hpp"

namespace ndfuse::io::table {
namespace {

using Kind = Cell::Kind;

/// Whether the row's numbers could all be years, as over the columns of a time series.
bool has_only_years(const Row& row) {
  return row.numbers() > 0 && std::ranges::all_of(row.cells, [](const Cell& cell) {
           return !cell.is_number() ||
                  (cell.kind == Kind::number && cell.value >= 1700 && cell.value <= 2200);
         });
}

/// Whether the row has three numbers or more, each 1 more than the last, or each 1 less.
bool counts_on(const Row& row) {
  auto numbers = row.cells;
  std::erase_if(numbers, [](const Cell& cell) { return !cell.is_number(); });
  const auto is_uneven = [&](const Cell& a, const Cell& b) {
    return std::abs(b.value - a.value) != 1 ||
           b.value - a.value != numbers[1].value - numbers[0].value;
  };
  return numbers.size() >= 3 && std::ranges::adjacent_find(numbers, is_uneven) == numbers.end();
}

/// Whether `row` is pandas' default header, which numbers the columns from 0 after a blank corner,
/// above rows that are numbered from 0 too.
bool heads_indices(const Row& row, const Row& next) {
  for (std::size_t column = 1; column < row.cells.size(); ++column) {
    if (row.cells[column].source != text(column - 1)) return false;
  }
  return row.cells.size() > 1 && row.cells[0].kind == Kind::blank && next.cells[0].source == "0";
}

/// Whether `row` is on the line just below `above`.
bool follows(const Row& row, const Row& above) {
  return count_line_ends({above.source.end(), row.source.begin()}) == 1;
}

/// Whether the row has text and no numbers.
bool is_worded(const Row& row) { return row.numbers() == 0 && row.count(Kind::text) > 0; }

bool is_quoted(const Row& row) { return std::ranges::all_of(row.cells, &Cell::is_quoted); }

class LayoutFinder {
 public:
  LayoutFinder(const std::filesystem::path& path, LineReader& lines, std::string_view block,
               const Sample& sample, const CsvOptions& options)
      : path_(path),
        lines_(lines),
        block_(block),
        sample_(sample),
        rows_(sample.rows),
        options_(options),
        width_(sample.width),
        leaning_(width_) {
    for (const Row& row : rows_) {
      if (!is_full(row) || is_worded(row)) continue;
      for (std::size_t column = 0; column < width_; ++column) {
        const Kind kind = row.cells[column].kind;
        if (kind != Kind::blank) leaning_[column] += kind == Kind::text ? -1 : 2;
      }
    }
  }

  Layout find(Reservation& memory) {
    while (start_ < rows_.size() && is_title(start_)) ++start_;
    if (start_ < rows_.size() && options_.header != false) pass_header();
    if (header_ == nullptr) {
      keep_titles_that_may_be_rows();
      refuse_hidden_decimals();
    }
    Layout layout = {.delimiter = sample_.delimiter, .width = width_, .names = names(memory)};
    if (sample_.count(Kind::comma_number) > 0 && sample_.delimiter != ',') layout.decimal = ',';
    layout.has_labels = has_labels();
    layout.ends_blank = last_is_blank() && (layout.names.empty() || layout.names.back().empty());
    layout.is_ragged = 2 * std::ranges::count_if(body(), [&](auto& row) { return is_full(row); }) <
                       std::ssize(body());
    layout.remedies_at_start = remedies_at_start();
    // Among labels, even a line that starts with # may be a row.
    const char* start = has_labels() ? block_.begin() : rows_[0].source.begin();
    if (start_ > 0) start = std::min(rows_[start_ - 1].source.end() + 1, block_.end());
    lines_.pass({block_.begin(), start});
    return layout;
  }

 private:
  std::span<const Row> body() const { return rows_.subspan(start_); }
  bool has_labels() const { return leaning_[0] < 0; }
  /// Whether the row is as wide as the table, blank cells past that width aside.
  bool is_full(const Row& row) const { return row.cells.size() >= width_ && row.used() <= width_; }

  bool last_is_blank() const {
    return width_ > 1 &&
           std::ranges::all_of(body(), [&](const Row& row) { return row.used() < width_; });
  }

  /// Whether the row has a cell that passes `test` in a column of numbers.
  template <class Test>
  bool has_among_numbers(const Row& row, const Test& test) const {
    for (std::size_t column = 0; column < std::min(row.cells.size(), width_); ++column) {
      if (leaning_[column] > 0 && test(row.cells[column])) return true;
    }
    return false;
  }

  /// Whether the row is plainly data: it is full, and has numbers, and no text where those belong.
  bool is_plain_row(const Row& row) const {
    return is_full(row) && row.numbers() > 0 &&
           !has_among_numbers(row, [](const Cell& cell) { return cell.kind == Kind::text; });
  }

  /// Whether the row is as wide as a header should be. Data rows may have one cell more: R's row
  /// names first, or a delimiter last.
  bool has_header_width(const Row& row) const {
    return is_full(row) ||
           (row.cells.size() + 1 == width_ && (has_labels() || leaning_.back() == 0));
  }

  /// Quotes mark names where the row below has none, as `write_csv` writes them.
  bool has_quoted_names(std::size_t index) const {
    const Row& row = rows_[index];
    return row.cells.size() == width_ && row.count(Kind::text) == std::ssize(row.cells) &&
           is_quoted(row) && index + 1 < rows_.size() && is_plain_row(rows_[index + 1]) &&
           !is_quoted(rows_[index + 1]) && !has_labels();
  }

  /// A title starts with text, and has neither the shape of a row nor that of a header.
  bool is_title(std::size_t index) const {
    if (has_quoted_names(index)) return false;
    const Row& row = rows_[index];
    const Cell& first =
        *std::ranges::find_if(row.cells.begin(), row.cells.end() - 1,
                              [](const Cell& cell) { return cell.kind != Kind::blank; });
    const bool has_digit = first.source.find_first_of("0123456789") != std::string_view::npos;
    if (first.kind != Kind::text || is_error_cell(first.source) ||
        (!is_word(first.source) && row.numbers() > 0) || (has_digit && !has_letter(first.source)))
      return false;
    if (!has_header_width(row) || (first.source.ends_with(':') && !is_plain_row(row))) return true;
    // A spreadsheet pads a title with empty cells.
    const std::size_t filled = width_ - (leaning_.back() == 0 ? 1 : 0);
    const bool is_above_words =
        index + 1 < rows_.size() && is_worded(rows_[index + 1]) && !gives_units(rows_[index + 1]);
    return is_worded(row) && row.cells.size() >= width_ && row.used() < filled &&
           (row.used() == 1 || is_above_words);
  }

  /// Whether the row has words that tell the columns of numbers apart, and not just marks that
  /// stand for missing numbers.
  bool gives_names(const Row& row) const {
    if (!has_header_width(row) || row.numbers() > 0) return false;
    const std::size_t shift = row.cells.size() < width_ && has_labels() ? 1 : 0;
    const Cell* first = nullptr;
    std::int64_t words = 0;
    bool differ = false;
    for (std::size_t column = shift; column < std::min(row.cells.size() + shift, width_);
         ++column) {
      const Cell& cell = row.cells[column - shift];
      if (leaning_[column] < 0 || cell.kind != Kind::text) continue;
      if (is_error_cell(cell.source) || (column == 0 && may_be_error_cell(cell.source)))
        return false;
      words += is_word(cell.source) ? 1 : 0;
      if (first == nullptr) first = &cell;
      differ = differ || cell.source != first->source;
    }
    return differ ? words > std::min<std::int64_t>(row.count(Kind::missing), 1)
                  : words == 1 && row.count(Kind::missing) == 0;
  }

  /// Whether the row is a line of units. Only known units tell such a line from a header, or from a
  /// row of marks such as "n.d.". One known unit is enough if the caller said that there is a
  /// header.
  bool gives_units(const Row& row) const {
    const auto is_known = [](const Cell& cell) { return is_unit(cell.source); };
    const auto is_other = [](const Cell& cell) {
      return cell.kind == Kind::text && !is_unit(cell.source) && !may_be_unit(cell.source);
    };
    // In a table with labels, "Ann,A" is a row, though A is a unit.
    const bool is_strict = options_.header != true || has_labels();
    return has_header_width(row) && row.numbers() == 0 && has_among_numbers(row, is_known) &&
           (!is_strict || std::ranges::none_of(row.cells, is_other));
  }

  /// Whether the row has the first name in `options.columns`.
  bool has_wanted_name(const Row& row) const {
    for (const Column& column : options_.columns.value_or(std::vector<Column>())) {
      const auto* const name = std::get_if<std::string>(&column);
      if (name != nullptr) return std::ranges::count(row.cells, *name, &Cell::name) > 0;
    }
    return false;
  }

  bool starts_with_header() const {
    const Row& row = rows_[start_];
    const Row& next = rows_[std::min(start_ + 1, rows_.size() - 1)];
    if (!has_header_width(row)) return false;
    if (gives_names(row) || has_wanted_name(row) || has_quoted_names(start_)) return true;
    if (options_.header == true) {
      if (commented_header()) return false;
      const Row* const above = start_ > 0 ? &rows_[start_ - 1] : nullptr;
      if (above != nullptr && above->used() > 1 && follows(row, *above) &&
          row.count(Kind::text) == 0) {
        fail_format(path_, "line ", line_of(*above), " has ", above->used(), " names for ", width_,
                    " columns; pass skiprows=", line_of(*above),
                    ", with header only if the next line names the columns");
      }
      return true;
    }
    // A header with numbers looks like a row, so only a clear one is taken for it.
    const bool has_corner =
        row.count(Kind::text) > 0 || (row.cells[0].kind == Kind::blank && row.numbers() >= 3);
    const bool has_years = has_corner && has_only_years(row) && !has_only_years(next);
    if (has_years && !counts_on(row)) {
      fail_format(path_, "line ", line_of(row), " could be a row or a header of years; ",
                  "pass header to say whether that line names the columns");
    }
    return has_years || heads_indices(row, next);
  }

  void pass_header() {
    if (!starts_with_header()) return;
    // A name that the caller asks for shows that the words above it are a preamble.
    for (std::size_t index = start_ + 1;
         index < rows_.size() && is_worded(rows_[start_]) && !has_wanted_name(rows_[start_]) &&
         (is_worded(rows_[index]) || is_title(index));
         ++index) {
      if (gives_names(rows_[index]) && has_wanted_name(rows_[index])) start_ = index;
    }
    // Names with blanks in them make a header too wide, so that it looks like a title.
    if (const Row& row = rows_[start_]; start_ > 0 && rows_[start_ - 1].used() > width_ &&
                                        follows(row, rows_[start_ - 1]) && gives_units(row)) {
      fail_format(path_, "line ", line_of(row),
                  " could give names or units; pass skiprows=", line_of(row) - 1,
                  " if it is the header, or else skiprows=", line_of(row));
    }
    header_ = &rows_[start_++];
    if (start_ < rows_.size() && gives_units(rows_[start_])) ++start_;
    // A line ruled under the header.
    if (start_ < rows_.size() && width_ > 1 && rows_[start_].cells.size() == 1 &&
        rows_[start_].source.find_first_not_of("-=_+| ") == std::string_view::npos)
      ++start_;
  }

  /// With no header below it, a title such as "n.d.,4" may be a row with cells missing.
  void keep_titles_that_may_be_rows() {
    const auto is_value = [](const Cell& cell) { return cell.is_number(); };
    const std::size_t end = start_;
    bool touches_rows = true;
    for (std::size_t index = end; index-- > 0;) {
      const Row& row = rows_[index];
      touches_rows = touches_rows && index + 1 < rows_.size() && follows(rows_[index + 1], row);
      // Excel may note its delimiter in a line of its own.
      if (row.source.starts_with("sep=")) continue;
      const bool has_value = has_among_numbers(row, is_value);
      if ((has_value && has_labels()) || (touches_rows && (has_value || is_full(row))))
        start_ = index;
    }
  }

  /// Throws if the commas could be decimal marks: "x" over "1,5" may be a title over two columns,
  /// or the name of one.
  void refuse_hidden_decimals() const {
    if (sample_.delimiter != ',' || options_.delimiter || options_.decimal == '.' || start_ == 0 ||
        body().empty() || options_.header == false)
      return;
    const Row& above = rows_[start_ - 1];
    const auto is_whole = [&](const Row& row) {
      return row.count(Kind::number) == std::ssize(row.cells);
    };
    if (is_worded(above) && above.cells.size() < width_ && width_ <= 2 * above.cells.size() &&
        std::ranges::all_of(body(), is_whole)) {
      fail_format(path_, "line ", line_of(body()[0]), " has more cells than the line above has ",
                  "names, so its commas may mark decimals; pass decimal or delimiter");
    }
  }

  /// The header in a comment just above the first row, if there is one. numpy.savetxt writes its
  /// header so, as does `write_csv` with names that look like numbers.
  std::optional<Row> commented_header() const {
    if (body().empty()) return none;
    const auto row_of = [&](std::string_view comment) {
      Cursor cursor(comment, sample_.delimiter);
      return Row(cursor, {});
    };
    Row row = row_of(body()[0].comments[1]);
    if (Row above = row_of(body()[0].comments[0]); gives_units(row) && gives_names(above))
      row = std::move(above);
    if (row.cells.size() != width_) return none;
    // Such as "# seed: 42" or "# made by savetxt" over one column.
    const bool is_prose = std::ranges::any_of(row.cells, [&](const Cell& cell) {
      return cell.source.ends_with(':') || cell.source.find('=') != std::string_view::npos ||
             (width_ == 1 && cell.source.find(' ') != std::string_view::npos);
    });
    return is_quoted(row) || (gives_names(row) && !is_prose) ? std::optional(std::move(row)) : none;
  }

  std::vector<std::string> names(Reservation& memory) const {
    const std::optional<Row> commented =
        header_ == nullptr && options_.header != false ? commented_header() : none;
    const Row* const row = commented ? &*commented : header_;
    if (row == nullptr) return {};
    // Each name costs this much, as the reader keeps a second list of the names, and an index.
    constexpr std::int64_t bytes_per_name = 192;
    memory.add((bytes_per_name * width_) + (3 * row->source.size()));
    std::vector<std::string> names;
    names.reserve(width_);
    if (row->cells.size() < width_ && has_labels()) names.emplace_back();
    for (const Cell& cell : row->cells) {
      if (names.size() < width_) names.push_back(cell.name());
    }
    names.resize(width_);
    return names;
  }

  std::vector<std::string> remedies_at_start() const {
    std::vector<std::string> remedies;
    if (body().empty()) return remedies;
    if (header_ == nullptr && has_header_width(body()[0]) && !is_plain_row(body()[0]))
      remedies.push_back(text("header if line ", line_of(body()[0]), " names the columns"));
    const auto first = std::ranges::find_if(body(), [&](auto& row) { return is_plain_row(row); });
    if (first == body().end() || first == body().begin()) return remedies;
    if (const Row& above = first[-1]; gives_names(above) && line_of(above) > 1) {
      remedies.push_back(
          text("skiprows=", line_of(above) - 1, " if line ", line_of(above), " is the header"));
    }
    remedies.push_back(
        text("skiprows=", line_of(*first) - 1, " if the rows start at line ", line_of(*first)));
    return remedies;
  }

  std::int64_t line_of(const Row& row) const {
    return lines_.line_number() + count_line_ends({block_.begin(), row.source.begin()}) + 1;
  }

  const std::filesystem::path& path_;
  LineReader& lines_;
  std::string_view block_;
  const Sample& sample_;
  std::span<const Row> rows_;
  const CsvOptions& options_;
  std::size_t width_;
  /// A vote on each column by the sample's rows: above 0 if it is of numbers, and below if of text.
  std::vector<std::int64_t, Budgeted<std::int64_t>> leaning_;
  /// The first of `rows_` that is left to the reader.
  std::size_t start_ = 0;
  const Row* header_ = nullptr;
};

}  // namespace

Layout find_layout(const std::filesystem::path& path, LineReader& lines, const CsvOptions& options,
                   const Notation& notation, bool prefers_tabs, Reservation& memory) {
  for (std::int64_t line = 0; line < options.skiprows && lines.next(); ++line) {
  }
  for (std::size_t bytes = Sample::enough_bytes;; bytes *= 4) {
    const std::string_view block = lines.peek_block(bytes);
    const Sample sample = Sample::of(block, options.delimiter, notation, prefers_tabs);
    if (sample.rows.size() < Sample::enough_rows && !lines.has_ended() &&
        bytes < LineReader::longest_line / 2)
      continue;
    if (sample.values == 0) {
      fail_format(path, "it has no rows of numbers from line ", lines.line_number() + 1,
                  lines.has_ended() ? "" : " for 1000 lines or 64 KB",
                  sample.rows.empty() ? "" : "; pass delimiter if its cells are parted another way",
                  lines.has_ended() ? "" : ", or skiprows if the rows start further down");
    }
    return LayoutFinder(path, lines, block, sample, options).find(memory);
  }
}

}  // namespace ndfuse::io::table
