// The .b2nd format of Blosc2, which holds one compressed array. `load` and `save` come here.
#pragma once

#include "functions/io/input.hpp"

namespace ndfuse::io {

inline bool starts_as_b2nd(Input& input) {
  return input.peek(9).size() == 9 && input.peek(9).ends_with("b2frame");
}

/// Returns a compressed array.
Array read_b2nd(InputFile& file);
/// Compresses `x` first, unless it is the whole of a compressed array.
void write_b2nd(const std::filesystem::path& path, const Array& x);

}  // namespace ndfuse::io
