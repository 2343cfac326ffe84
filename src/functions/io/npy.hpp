// NumPy's .npy format, as a file by itself or as a member of a .npz. *Records* are the elements of
// a structured dtype, and each of their fields is loaded as an array of its own.
#pragma once

#include "functions/io/archive.hpp"
#include "functions/io/elements.hpp"
#include "functions/io/npy_header.hpp"

namespace ndfuse::io {

/// An array, or for records, an archive of their fields.
Loaded read_npy(InputFile& file, const LoadOptions& options);
/// The elements that follow `header`, which are not records.
Array read_npy_array(Input& input, const NpyHeader& header);
/// Adds each field of the records that follow `header`, with `prefix` before its name.
void read_npy_fields(Input& input, const NpyHeader& header, const std::string& prefix,
                     ArchiveBuilder& archive);
/// The file's content if it is one short ASCII string, such as SciPy's "csr", or else none.
std::optional<std::string> read_npy_word(Input& input);

/// The bytes that come before the elements. If `lies_by_columns(x)`, those of `x.T()` must follow.
std::string npy_header(const Array& x);
/// A whole file that holds one ASCII string.
std::string npy_of_word(std::string_view word);

void write_npy(const std::filesystem::path& path, const Array& x);

}  // namespace ndfuse::io
