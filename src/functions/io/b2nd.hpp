#pragma once

#include "functions/io/input.hpp"

namespace ndfuse::io {

inline bool starts_as_b2nd(Input& input) {
  return input.peek(9).size() == 9 && input.peek(9).ends_with("b2frame");
}

/// A compressed array.
Array read_b2nd(InputFile& file);
/// It compresses an array that is not compressed already.
void write_b2nd(const std::filesystem::path& path, const Array& x);

}  // namespace ndfuse::io
