// Compresses elements into Blosc2's chunks, for `compress`, `Compressor` and the .b2nd reader.
#pragma once

#include <blosc2.h>

#include <functional>

#include "functions/compression/contents.hpp"

namespace ndfuse::compression {

/// Gives the elements in a box.
using Source = std::function<Array(const Box& box)>;

/// Compresses what `source` gives, a chunk at a time, with the geometry, dtype and options of
/// `form`. Any chunks that `form` has are ignored, but their payer is charged.
Chunks encode(const Contents& form, const Source& source);

/// Throws the error for a value that the lossy dtype cannot hold.
[[noreturn]] void fail_to_hold(Lossy lossy);

blosc2_cparams parameters_of(const Contents& form);

}  // namespace ndfuse::compression
