#pragma once

#include "functions/io/zip.hpp"

namespace ndfuse::io {

/// A sparse array if SciPy wrote one and no members are named, and otherwise an archive. So that no
/// member is lost, a file with more than that sparse array is an archive, unless `wants_matrix`.
Loaded read_npz(const ZipReader& zip, const LoadOptions& options, bool wants_matrix);

void write_npz(const std::filesystem::path& path, const Archive& archive, bool deflates);
void write_npz(const std::filesystem::path& path, const SparseArray& x, bool deflates);

}  // namespace ndfuse::io
