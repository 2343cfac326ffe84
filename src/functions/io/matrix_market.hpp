// The Matrix Market format (.mtx), which holds one dense or sparse matrix as text. `load` and
// `save` come here.
#pragma once

#include <array>
#include <filesystem>

#include "ndfuse/io.hpp"

namespace ndfuse::io {

/// In the order of `sparse::Symmetry`.
inline constexpr std::array symmetry_names = {"general", "symmetric", "skew-symmetric",
                                              "hermitian"};

using Matrix = std::variant<Array, SparseArray>;

/// Returns a dense array or a COO array, on the host.
Loaded read_matrix_market(const std::filesystem::path& path);
void write_matrix_market(const std::filesystem::path& path, const Matrix& matrix,
                         const sparse::SaveOptions& options);

/// The values that lie across the diagonal from `values`: the same, negated or conjugated.
Array mirrored(const Array& values, sparse::Symmetry symmetry);

}  // namespace ndfuse::io
