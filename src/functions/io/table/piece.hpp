// The inner loop of reading a table. reader.cpp cuts the text into pieces, and threads parse them.
#pragma once

#include <array>
#include <vector>

#include "functions/io/table/cells.hpp"
#include "functions/io/table/layout.hpp"

namespace ndfuse::io::table {

/// How each row is parsed, and which of its columns are kept.
struct RowForm {
  const Layout& layout;
  const Notation& notation;
  DType dtype;
  /// For each column of the file, its place in the result, or -1 if it is left out.
  std::vector<std::int64_t, Budgeted<std::int64_t>> places;
  /// The number of columns in the result.
  std::int64_t kept;

  bool at_comment(const Cursor& cursor) const noexcept {
    return cursor.at_comment(notation, layout.width, layout.has_labels);
  }
  /// The most rows that some lines can have.
  std::int64_t room_for(std::string_view lines) const noexcept;
};

/// Some whole records, which one thread parses. Threads may not throw, so a failure is left in
/// `problem`. The alignment keeps threads' pieces off each other's cache lines.
class alignas(128) Piece {
 public:
  enum class Problem : std::uint8_t {
    none,
    not_a_number,
    not_of_the_dtype,
    wrong_width,
    open_quote
  };

  struct Place {
    const char* at = nullptr;
    std::size_t column = 0;
    std::string_view source;
  };

  Piece(std::string_view records, const RowForm& form);

  void parse() noexcept;
  /// The rows parsed so far, in a dtype that the caller casts to `RowForm::dtype`.
  Array rows() const { return values_(slice(0, count_)); }

  Problem problem = Problem::none;
  /// Where the problem is. With `wrong_width`, its column is the number of cells.
  Place fault;
  /// Where each kind of number was first seen, for the kinds that have a decimal mark.
  std::array<Place, static_cast<std::size_t>(Cell::Kind::text)> first_of_kind;

 private:
  template <class T>
  void parse_as() noexcept;
  template <class T>
  bool parse_slowly(Cursor& cursor, std::size_t column, T* value) noexcept;
  bool give_up(Problem found, const Place& place) noexcept;

  const RowForm& form_;
  double overflow_;
  std::string_view text_;
  Array values_;
  std::int64_t count_ = 0;
};

}  // namespace ndfuse::io::table
