// The first step in reading a table: finds its delimiter, width and header from its first lines.
#pragma once

#include "core/reservation.hpp"
#include "functions/io/line_reader.hpp"
#include "functions/io/table/cells.hpp"
#include "ndfuse/io.hpp"

namespace ndfuse::io::table {

/// What the first lines of a table say of it.
struct Layout {
  char delimiter = ',';
  /// The decimal mark that its numbers are likeliest to have.
  char decimal = '.';
  std::size_t width = 0;
  std::vector<std::string> names;
  /// Whether the first column is of text, so that a row may start with #.
  bool has_labels = false;
  /// Whether the last column has no name and no values, as when each line ends with a delimiter.
  bool ends_blank = false;
  /// Whether many of the first lines are not as wide as the table, as in a long preamble.
  bool is_ragged = false;
  /// Advice to give if the first row is refused, such as "header if line 2 names the columns".
  std::vector<std::string> remedies_at_start = {};
};

/// Leaves `lines` at the first row, past the titles and the header. The columns' names are charged
/// to `memory`.
Layout find_layout(const std::filesystem::path& path, LineReader& lines, const CsvOptions& options,
                   const Notation& notation, bool prefers_tabs, Reservation& memory);

}  // namespace ndfuse::io::table
