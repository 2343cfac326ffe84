// Reads a table. After finding its layout it counts the rows, so that the result is allocated once.
// The file is then read in blocks of whole records, and each is cut into pieces that threads parse.
#include <map>

#include "functions/array/common.hpp"
#include "functions/io/errors.hpp"
#include "functions/io/parallel.hpp"
#include "functions/io/progress.hpp"
#include "functions/io/table/piece.hpp"
#include "functions/io/table/table.hpp"
#include "functions/io/table/words.hpp"

namespace ndfuse::io::table {
namespace {

using Kind = Cell::Kind;
using Problem = Piece::Problem;

constexpr std::size_t block_bytes = std::size_t{1} << 20U;
constexpr std::size_t piece_bytes = std::size_t{1} << 16U;

void check(const CsvOptions& options) {
  const char delimiter = options.delimiter.value_or(';');
  if (delimiter != '\t' && delimiter != ' ' &&
      std::string_view("!$%&*,/:;<=>?@\\^_`|~").find(delimiter) == std::string_view::npos)
    fail<ArgumentError>("read_csv: ", quote({&delimiter, 1}), " cannot be a delimiter");
  if (const char decimal = options.decimal.value_or('.'); decimal != '.' && decimal != ',')
    fail<ArgumentError>("read_csv: decimal is a point or a comma, not ", quote({&decimal, 1}));
  if (options.skiprows < 0) fail<ArgumentError>("read_csv: skiprows cannot be ", options.skiprows);
  if (options.skipfooter < 0)
    fail<ArgumentError>("read_csv: skipfooter cannot be ", options.skipfooter);
}

/// More advice for the error about a cell that has digits but is no number, such as "1 234".
std::string_view advice_on_numerals(std::string_view cell) {
  if (has_letter(cell) || cell.find_first_of("0123456789") == std::string_view::npos) return "";
  if (cell.find_first_of(";|\t") != std::string_view::npos)
    return ", or delimiter if it is several cells";
  return "; a number has only a plain sign, digits and one decimal mark, with no thousands "
         "separators";
}

/// The part of a file that holds a table.
struct Source {
  const std::filesystem::path& path;
  std::optional<std::string> encoding;
  bool prefers_tabs;
  /// The number of lines above the footer, if there is one.
  std::optional<std::int64_t> line_count = none;

  LineReader lines() const { return LineReader(path, encoding, line_count); }
};

class Reader {
 public:
  Reader(const Source& source, const CsvOptions& options, bool drops_last)
      : source_(source),
        path_(source.path),
        footer_(options.skipfooter),
        lines_(source.lines()),
        notation_(options.decimal, options.na_values),
        layout_(find_layout(path_, lines_, options, notation_, source.prefers_tabs, names_memory_)),
        form_{layout_, notation_, options.dtype, {}, 0} {
    layout_.ends_blank = layout_.ends_blank && drops_last;
    if (options.decimal && options.decimal != layout_.delimiter) layout_.decimal = *options.decimal;
    choose_columns(options);
  }

  /// Returns none if a last column that was dropped as blank has a value after all. The caller then
  /// reads again, and keeps that column.
  std::optional<Table> read() {
    values_ = empty({count_rows(), form_.kept}, {form_.dtype, Device{}});
    const Stage stage(1, 5, 5);
    for (std::size_t bytes = block_bytes;;) {
      const std::string_view block = lines_.peek_block(bytes);
      if (block.empty()) break;
      std::vector<Piece> pieces;
      const std::string_view records = cut(block, pieces);
      bytes = records.empty() ? 2 * block.size() : block_bytes;
      if (bytes > LineReader::longest_line)
        fail_format(path_, "a quote opened in line ", lines_.line_number() + 1, " is not closed");
      parse_all(pieces, std::ssize(records));
      for (const Piece& piece : pieces) {
        if (piece.problem == Problem::wrong_width && piece.fault.column == layout_.width)
          return none;
        take(piece, block);
      }
      lines_.pass(records);
    }
    if (rows_ == 0)
      fail_format(path_, "it has no rows of numbers below line ", lines_.line_number());
    check_decimal_marks();
    Array values = values_(slice(0, rows_));
    if (rows_ < values_.shape(0) / 8 * 7) values = copy(values);
    evaluated_data(values);
    return Table{values, std::move(names_)};
  }

 private:
  void choose_columns(const CsvOptions& options) {
    const auto width = static_cast<std::int64_t>(layout_.width) - (layout_.ends_blank ? 1 : 0);
    form_.places.assign(layout_.width, -1);
    const auto keep = [&](std::int64_t column) {
      if (std::exchange(form_.places[column], form_.kept++) >= 0)
        fail<ArgumentError>("read_csv: columns has position ", column, " twice");
      if (!layout_.names.empty()) names_.push_back(layout_.names[column]);
    };
    if (!options.columns) {
      for (std::int64_t column = 0; column < width; ++column) keep(column);
      return;
    }
    std::multimap<std::string_view, std::int64_t> by_name;
    for (std::int64_t column = 0; column < std::min(width, std::ssize(layout_.names)); ++column)
      by_name.emplace(layout_.names[column], column);
    for (const Column& column : *options.columns) {
      if (const auto* const position = std::get_if<std::int64_t>(&column)) {
        if (*position < -width || *position >= width)
          fail<IndexingError>(path_.string(), ": position ", *position, " is outside its ", width,
                              " columns");
        keep(*position < 0 ? *position + width : *position);
        continue;
      }
      const auto& name = std::get<std::string>(column);
      if (by_name.count(name) != 1) {
        fail<IndexingError>(path_.string(), ": it has ", by_name.count(name), " columns named ",
                            quote(name), by_name.empty() ? ", as it has no header" : "",
                            "; give positions");
      }
      keep(by_name.find(name)->second);
    }
  }

  /// An upper bound on the number of rows.
  std::int64_t count_rows() const {
    const Stage stage(0, 1, 5);
    LineReader lines = source_.lines();
    std::int64_t rows = 0;
    for (std::string_view block; !(block = lines.next_block(4 * piece_bytes)).empty();)
      rows += form_.room_for(block);
    return rows;
  }

  /// Cuts the whole records that `block` starts with into `pieces`, and returns their text.
  std::string_view cut(std::string_view block, std::vector<Piece>& pieces) const {
    const bool has_quotes = block.find('"') != std::string_view::npos;
    const char* start = block.begin();
    for (Cursor cursor(block, layout_.delimiter); start != block.end() && !cursor.is_in_quotes;) {
      const char* const goal = start + std::min<std::size_t>(piece_bytes, block.end() - start);
      const char* end = start;
      if (!has_quotes) cursor.at = goal - 1;
      while (end < goal) {
        if (!has_quotes || form_.at_comment(cursor)) cursor.take_line();
        else cursor.skip_record();
        if (cursor.is_in_quotes && !lines_.has_ended()) break;
        if (cursor.at != cursor.end) ++cursor.at;
        end = cursor.at;
      }
      pieces.emplace_back(std::string_view(std::exchange(start, end), end), form_);
    }
    return {block.begin(), start};
  }

  /// The options that would leave out the line of `piece`'s fault, with what they would mean.
  std::vector<std::string> ways_to_skip(const Piece& piece, std::string_view block) const {
    const bool is_first = rows_ == 0 && piece.rows().shape(0) == 0;
    std::vector<std::string> ways;
    if (is_first) ways = layout_.remedies_at_start;
    if (is_first && !ways.empty()) return ways;
    if (const std::int64_t lines = is_first ? 0 : footer_from(piece.fault.at, block))
      ways.push_back(text("skipfooter=", footer_ + lines, " if the table ends above that line"));
    if (rows_ == 0 && layout_.is_ragged)
      ways.emplace_back("skiprows if the table starts further down");
    return ways;
  }

  /// The number of lines from `place` to the file's end if they look like a footer, and otherwise
  /// 0.
  std::int64_t footer_from(const char* place, std::string_view block) const {
    if (!lines_.has_ended()) return 0;
    const std::string_view rest(place, block.end());
    // Lines that start with a number are more likely rows than a footer.
    std::int64_t numbered = 0;
    for (std::size_t at = 1; at < rest.size(); ++at) {
      if (!ends_line(rest[at - 1]) || ends_line(rest[at])) continue;
      Cursor cursor(rest.substr(at), layout_.delimiter);
      cursor.skip_padding();
      numbered += Cell::of(cursor.take_cell(), notation_).is_number() ? 1 : 0;
    }
    // A last line that has no end counts too.
    const auto lines = count_line_ends(rest) + (!rest.empty() && ends_line(rest.back()) ? 0 : 1);
    return 2 * numbered < lines ? lines : 0;
  }

  /// Throws the piece's problem if it has one, and otherwise copies its rows into the result.
  void take(const Piece& piece, std::string_view block) {
    const auto line_of = [&](const Piece::Place& place) {
      return text("line ", lines_.line_number() + count_line_ends({block.begin(), place.at}) + 1);
    };
    const auto describe = [&](const Piece::Place& place) {
      const bool is_named = place.column < layout_.names.size();
      return text(line_of(place), ", column ", place.column + 1,
                  is_named ? text(" (", quote(layout_.names[place.column]), ')') : "", " has ",
                  quote(place.source));
    };
    const auto advise = [&](std::string advice) {
      for (const std::string& way : ways_to_skip(piece, block)) advice += text(", or pass ", way);
      return "; pass " + advice;
    };
    switch (piece.problem) {
      case Problem::none: break;
      case Problem::not_a_number:
        fail_format(path_, describe(piece.fault), ", which is not a number",
                    advise("columns to leave that column out, or na_values if it marks a missing "
                           "value"),
                    advice_on_numerals(piece.fault.source));
      case Problem::not_of_the_dtype:
        fail_format(path_, describe(piece.fault), ", which ", form_.dtype,
                    " cannot hold; pass another dtype");
      case Problem::open_quote:
        fail_format(path_, describe(piece.fault), ", whose quote is not closed");
      case Problem::wrong_width:
        fail_format(path_, line_of(piece.fault), " has ",
                    piece.fault.column > layout_.width ? "at least " : "", piece.fault.column,
                    " cells, where the other rows have ", layout_.width,
                    advise(text("delimiter if ", quote({&layout_.delimiter, 1}),
                                " is not what parts them")),
                    "; otherwise mend that line, or put a # before what is no data");
    }
    for (const Kind kind : {Kind::point_number, Kind::comma_number, Kind::unclear_number}) {
      const Piece::Place& place = piece.first_of_kind[static_cast<std::size_t>(kind)];
      if (place.at != nullptr && !first_of_kind_.contains(kind))
        first_of_kind_[kind] = describe(place);
    }
    const Array rows = piece.rows();
    if (rows_ + rows.shape(0) > values_.shape(0))
      fail_format(path_, "it grew while it was being read");
    values_(slice(rows_, rows_ + rows.shape(0))).assign(rows);
    rows_ += rows.shape(0);
  }

  /// Throws if the file mixes decimal marks, or if all its commas could separate thousands.
  void check_decimal_marks() {
    const std::string& comma = first_of_kind_[Kind::comma_number];
    const std::string& unclear = first_of_kind_[Kind::unclear_number];
    const std::string& point = first_of_kind_[Kind::point_number];
    if (!point.empty() && !(comma.empty() && unclear.empty())) {
      fail_format(path_, comma.empty() ? unclear : comma, " but ", point,
                  "; save it with one decimal mark and no thousands separators");
    }
    if (comma.empty() && !unclear.empty()) {
      fail_format(path_, unclear, ", where the comma could mark decimals or thousands; pass ",
                  "decimal if it marks decimals, or save it with no thousands separators");
    }
  }

  const Source& source_;
  const std::filesystem::path& path_;
  std::int64_t footer_;
  LineReader lines_;
  Notation notation_;
  Reservation names_memory_;
  Layout layout_;
  RowForm form_;
  std::vector<std::string> names_;
  Array values_;
  std::int64_t rows_ = 0;
  std::map<Kind, std::string> first_of_kind_;
};

Table read_table(Source source, const CsvOptions& options) {
  for (bool drops_last = true;; drops_last = false) {
    std::optional<Reader> reader;
    {
      const Stage stage(0, 0, 1);
      if (options.skipfooter > 0 && !source.line_count) {
        LineReader lines = source.lines();
        std::int64_t count = 0;
        while (lines.next()) ++count;
        source.line_count = std::max<std::int64_t>(count - options.skipfooter, 0);
      }
      reader.emplace(source, options, drops_last);
    }
    if (std::optional<Table> table = reader->read()) return std::move(*table);
  }
}

}  // namespace

Table read(const std::filesystem::path& path, const CsvOptions& options, bool prefers_tabs) {
  check(options);
  return read_table({path, options.encoding, prefers_tabs}, options);
}

Array read_values(const std::filesystem::path& path, bool prefers_tabs) {
  return read_table({path, none, prefers_tabs}, {}).values;
}

}  // namespace ndfuse::io::table
