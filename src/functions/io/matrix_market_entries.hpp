// Parses the body of a Matrix Market file, once matrix_market_reader.cpp has read its header.
#pragma once

#include "functions/io/line_reader.hpp"
#include "ndfuse/array.hpp"

namespace ndfuse::io {

/// What each line after a Matrix Market file's header holds.
struct EntryForm {
  /// The shape that the indices must lie in. None for a dense matrix, whose lines have no indices.
  std::optional<Shape> bounds;
  /// The dtype of the value. None for a "pattern" file, whose lines have no value.
  std::optional<DType> dtype;
};

struct Entries {
  /// Rows and columns count from 0 here, and from 1 in the file.
  Array row;
  Array col;
  Array values;
  std::int64_t count = 0;
};

/// Reads the rest of the file. Memory is allocated for the lines that are there, not for the count
/// that the header declares.
Entries read_entries(const std::filesystem::path& path, LineReader& lines, const EntryForm& form);

}  // namespace ndfuse::io
