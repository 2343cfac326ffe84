#pragma once

#include <filesystem>

#include "ndfuse/array.hpp"

namespace ndfuse::io {

/// A table of numbers as a float64 matrix, without the title and header lines above it.
Array read_table(const std::filesystem::path& path);

}  // namespace ndfuse::io
