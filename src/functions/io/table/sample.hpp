#pragma once

#include <array>
#include <vector>

#include "functions/io/table/cells.hpp"

namespace ndfuse::io::table {

struct Row {
  /// The record at the cursor, which it passes. A comment after its last cell is left out.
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
  /// It has no more rows than it takes to reach both of these.
  static constexpr std::size_t enough_rows = 8;
  static constexpr std::size_t enough_bytes = std::size_t{1} << 16U;

  /// With the delimiter that was given, or else the one that finds the most numbers.
  static Sample of(std::string_view lines, std::optional<char> given, const Notation& notation,
                   bool prefers_tabs);

  Sample(std::string_view lines, char between, const Notation& notation);

  std::int64_t count(Cell::Kind kind) const noexcept;

  char delimiter;
  std::vector<Row> rows;
  /// The width of the rows that have the most numbers and NAs, and how many they have.
  std::size_t width = 0;
  std::int64_t values = 0;
};

}  // namespace ndfuse::io::table
