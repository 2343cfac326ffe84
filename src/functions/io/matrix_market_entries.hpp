#pragma once

#include "functions/io/line_reader.hpp"
#include "ndfuse/array.hpp"

namespace ndfuse::io {

/// What each line after a Matrix Market file's header holds.
struct EntryForm {
  /// With none, there are no indices.
  std::optional<Shape> bounds;
  /// With none, there is no value.
  std::optional<DType> dtype;
};

struct Entries {
  /// From 0.
  Array row;
  Array col;
  Array values;
  std::int64_t count = 0;
};

/// Reads the rest of the file. The memory that it takes follows what is there, not what is
/// declared.
Entries read_entries(const std::filesystem::path& path, LineReader& lines, const EntryForm& form);

}  // namespace ndfuse::io
