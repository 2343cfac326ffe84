#pragma once

#include <blosc2.h>

#include <functional>

#include "functions/compression/contents.hpp"

namespace ndfuse::compression {

/// Gives the elements in a box.
using Source = std::function<Array(const Box& box)>;

/// The chunks of `form`, whose own are ignored.
Chunks encode(const Contents& form, const Source& source);

[[noreturn]] void fail_to_hold(Lossy lossy);

blosc2_cparams parameters_of(const Contents& form);

}  // namespace ndfuse::compression
