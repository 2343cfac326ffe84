#pragma once

#include <filesystem>

#include "ndfuse/array.hpp"
#include "ndfuse/profile.hpp"

namespace ndfuse {

/// Reads a .npy file, known by its content, or a table of numbers (.csv, .tsv or .txt, gzipped or
/// not), which gives a float64 matrix.
NDFUSE_API Array load(const std::filesystem::path& path);

/// Writes a .npy file. An existing file is replaced only once the new one is complete.
NDFUSE_API void save(const std::filesystem::path& path, const Array& x);

/// Writes the profile's `chrome_trace`, in the same way.
NDFUSE_API void save_trace(const std::filesystem::path& path, const Profile& profile);

}  // namespace ndfuse
