// Splits the first lines of a table by each likely delimiter and chooses one, for `find_layout`.
#pragma once

#include <array>
#include <vector>

#include "functions/io/table/cells.hpp"

namespace ndfuse::io::table {

struct Row {
  /// Reads the record at the cursor, and moves past it. A comment after its last cell is left out.
  Row(Cursor& cursor, const Notation& notation);

  std::int64_t count(Cell::Kind kind) const noexcept;
  std::int64_t numbers() const noexcept;
  /// The number of cells, less the blank ones at the end.
  std::size_t used() const noexcept;

  std::string_view source;
  std::vector<Cell, Budgeted<Cell>> cells;
  /// The two comments just above it, in order and without their #.
  std::array<std::string_view, 2> comments;
};

/// A table's first rows that are not empty, as one delimiter splits them.
struct Sample {
  /// A sample ends once it has reached both of these, or at 1000 rows.
  static constexpr std::size_t enough_rows = 8;
  static constexpr std::size_t enough_bytes = std::size_t{1} << 16U;

  /// The sample with the `given` delimiter, or else with the one that finds the most numbers.
  static Sample of(std::string_view lines, std::optional<char> given, const Notation& notation,
                   bool prefers_tabs);

  Sample(std::string_view lines, char between, const Notation& notation);

  std::int64_t count(Cell::Kind kind) const noexcept;

  char delimiter;
  std::vector<Row> rows;
  /// The width whose rows have the most numbers and missing values in all, and how many that is.
  std::size_t width = 0;
  std::int64_t values = 0;
};

}  // namespace ndfuse::io::table
