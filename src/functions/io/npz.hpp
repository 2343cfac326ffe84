// NumPy's .npz format, which is a zip of .npy files. It holds named arrays, or the parts of one of
// SciPy's sparse arrays.
#pragma once

#include "functions/io/zip.hpp"

namespace ndfuse::io {

/// Returns a sparse array if the file has one in SciPy's layout and `options` names no members, and
/// otherwise an archive. A file with other members too is an archive, so that none is lost, unless
/// `wants_matrix`.
Loaded read_npz(const ZipReader& zip, const LoadOptions& options, bool wants_matrix);

void write_npz(const std::filesystem::path& path, const Archive& archive, bool deflates);
void write_npz(const std::filesystem::path& path, const SparseArray& x, bool deflates);

}  // namespace ndfuse::io
