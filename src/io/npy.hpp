#pragma once

#include "io/file.hpp"
#include "ndfuse/array.hpp"

namespace ndfuse::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// Reads what follows the signature.
Array read_npy(InputFile& file);
void write_npy(const std::filesystem::path& path, const Array& x);

}  // namespace ndfuse::io
