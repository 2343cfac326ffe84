#include "io/csv.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "array/state.hpp"
#include "io/csv_fields.hpp"
#include "io/file.hpp"
#include "io/line_reader.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/evaluation.hpp"
#include "ndfuse/manipulation.hpp"

namespace ndfuse::io {
namespace {

using Kind = Field::Kind;

bool is_comment(std::string_view line) {
  // A row whose first cell has one of a spreadsheet's errors must not vanish.
  constexpr std::array errors = {"#N/A",  "#DIV/0!", "#REF!",   "#VALUE!", "#NAME?",
                                 "#NUM!", "#NULL!",  "#SPILL!", "#CALC!",  "#ERROR!"};
  return line.starts_with('#') &&
         std::ranges::none_of(errors, [&](const char* error) { return line.starts_with(error); });
}

bool has(const Fields& fields, Kind kind) {
  return std::ranges::find(fields, kind, &Field::kind) != fields.end();
}

struct Dialect {
  char delimiter = ',';
  std::size_t columns = 0;
};

/// The delimiter that finds the most numbers in the first lines, and their commonest width.
Dialect detect_dialect(const std::filesystem::path& path) {
  constexpr int sampled_lines = 200;
  constexpr std::size_t sampled_bytes = std::size_t{1} << 20U;
  struct Candidate {
    char delimiter;
    std::map<std::size_t, std::int64_t> numbers_by_width = {};
  };
  // In a tie the earlier wins: "1,5;2,5" has two numbers either way.
  std::array<Candidate, 4> candidates = {{{'\t'}, {';'}, {','}, {' '}}};
  LineReader reader(path);
  Fields fields;
  std::size_t bytes = 0;
  for (int lines = 0; lines < sampled_lines && bytes < sampled_bytes;) {
    const std::optional<std::string_view> line = reader.next();
    if (!line) break;
    if (is_comment(*line) || line->find_first_of("0123456789") == std::string_view::npos) continue;
    ++lines;
    bytes += line->size();
    for (Candidate& candidate : candidates) {
      split_fields(*line, candidate.delimiter, fields);
      // "1," is no number here: it would let blanks split "1, 2, 3" as well as commas do.
      candidate.numbers_by_width[fields.size()] +=
          std::ranges::count_if(fields, [](const Field& field) {
            return field.is_number() && !field.source.ends_with(',') &&
                   !field.source.starts_with(',');
          });
    }
  }
  Dialect best;
  std::int64_t most = 0;
  for (const Candidate& candidate : candidates) {
    for (const auto& [width, numbers] : candidate.numbers_by_width) {
      if (numbers > most) best = {.delimiter = candidate.delimiter, .columns = width};
      most = std::max(most, numbers);
    }
  }
  return best;
}

class TableReader {
 public:
  explicit TableReader(const std::filesystem::path& path)
      : path_(path), dialect_(detect_dialect(path)), reader_(path) {}

  Array read() {
    while (const std::optional<std::string_view> line = reader_.next()) {
      if (is_comment(*line)) continue;
      split_fields(*line, dialect_.delimiter, fields_);
      if (std::ranges::count(fields_, Kind::blank, &Field::kind) == std::ssize(fields_)) continue;
      if (rows_ == 0 && is_heading()) {
        last_column_used_ =
            fields_.size() == dialect_.columns && fields_.back().kind != Kind::blank;
      } else {
        add_row();
      }
    }
    if (rows_ == 0) fail_format(path_, "it has no rows of numbers");
    check_decimal_marks();
    // A delimiter at the end of every line makes no column.
    const auto width = static_cast<std::int64_t>(dialect_.columns);
    const Array table = reshape(values_(slice(0, rows_ * width)), {rows_, width});
    const Array result = copy(table(slice(), slice(0, last_column_used_ ? width : width - 1)));
    eval(result);
    return result;
  }

 private:
  /// A line that could be a row with a mistake in it is not passed over as a heading.
  bool is_heading() const {
    return has(fields_, Kind::text) &&
           (fields_.size() != dialect_.columns || std::ranges::none_of(fields_, &Field::is_number));
  }

  std::string place(std::size_t column) const {
    return text("line ", reader_.line_number(), ", column ", column + 1, " has ",
                quote(fields_[column].source));
  }

  void add_row() {
    if (dialect_.columns == 0) dialect_.columns = fields_.size();
    for (std::size_t column = 0; column < fields_.size(); ++column) {
      const Kind kind = fields_[column].kind;
      if (kind == Kind::text) {
        fail_format(path_, place(column), ", which is not a number",
                    rows_ == 0 ? "; if that line is a header, start it with #" : "");
      }
      std::string& first = first_of_kind_.at(static_cast<std::size_t>(kind));
      if (first.empty()) first = place(column);
    }
    if (fields_.size() != dialect_.columns) {
      fail_format(path_, "line ", reader_.line_number(), " has ", fields_.size(),
                  " cells, where the other rows have ", dialect_.columns);
    }
    last_column_used_ = last_column_used_ || fields_.back().kind != Kind::blank;
    const std::int64_t used = rows_++ * std::ssize(fields_);
    if (used + std::ssize(fields_) > values_.size()) {
      const Array larger = empty({(2 * used) + std::ssize(fields_)}, {.device = Device{}});
      larger(slice(0, used)).assign(values_(slice(0, used)));
      values_ = larger;
    }
    std::ranges::transform(fields_, reinterpret_cast<double*>(evaluated_data(values_)) + used,
                           &Field::value);
  }

  void check_decimal_marks() const {
    const auto first = [&](Kind kind) { return first_of_kind_.at(static_cast<std::size_t>(kind)); };
    const std::string comma = first(Kind::comma_number);
    if (comma.empty() && !first(Kind::unclear_number).empty()) {
      fail_format(path_, first(Kind::unclear_number), ", where the comma could mark decimals or ",
                  "thousands; save it with decimal points and no thousands separators");
    }
    if (!comma.empty() && !first(Kind::point_number).empty()) {
      fail_format(path_, comma, " but ", first(Kind::point_number),
                  "; save it with one decimal mark and no thousands separators");
    }
  }

  const std::filesystem::path& path_;
  Dialect dialect_;
  LineReader reader_;
  Fields fields_;
  Array values_;
  std::int64_t rows_ = 0;
  bool last_column_used_ = false;
  /// Where each kind of field was first seen.
  std::array<std::string, static_cast<std::size_t>(Kind::text)> first_of_kind_;
};

}  // namespace

Array read_table(const std::filesystem::path& path) { return TableReader(path).read(); }

}  // namespace ndfuse::io
