#pragma once

#include "functions/io/line_reader.hpp"
#include "functions/io/reservation.hpp"
#include "functions/io/table/cells.hpp"
#include "ndfuse/io.hpp"

namespace ndfuse::io::table {

/// What the first lines of a table say of it.
struct Layout {
  char delimiter = ',';
  /// The mark that its numbers are likeliest to have.
  char decimal = '.';
  std::size_t width = 0;
  std::vector<std::string> names;
  /// Whether the first column is of text, so that a row may start with #.
  bool has_labels = false;
  /// Whether the last column has no name and no values, as when each line ends with a delimiter.
  bool ends_blank = false;
  /// Whether many of the first lines are not as wide as the table, as in a long preamble.
  bool is_ragged = false;
  /// The options that may help if the first row is refused, each with its condition.
  std::vector<std::string> remedies_at_start = {};
};

/// Leaves `lines` at the first row, past the titles and the header. The names are counted in
/// `memory`.
Layout find_layout(const std::filesystem::path& path, LineReader& lines, const CsvOptions& options,
                   const Notation& notation, bool prefers_tabs, Reservation& memory);

}  // namespace ndfuse::io::table
