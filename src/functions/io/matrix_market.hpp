#pragma once

#include <array>
#include <filesystem>

#include "ndfuse/io.hpp"

namespace ndfuse::io {

/// By the values of `sparse::Symmetry`.
inline constexpr std::array symmetry_names = {"general", "symmetric", "skew-symmetric",
                                              "hermitian"};

using Matrix = std::variant<Array, SparseArray>;

/// On the host.
Loaded read_matrix_market(const std::filesystem::path& path);
void write_matrix_market(const std::filesystem::path& path, const Matrix& matrix,
                         const sparse::SaveOptions& options);

/// What the entries across the diagonal from these are.
Array mirrored(const Array& values, sparse::Symmetry symmetry);

}  // namespace ndfuse::io
