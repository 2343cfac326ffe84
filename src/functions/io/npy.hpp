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
/// The short ASCII string that is all the file holds, if that is so.
std::optional<std::string> read_npy_word(Input& input);

/// All that comes before the elements, which are those of `x.T()` if it lies by columns.
std::string npy_header(const Array& x);
/// A whole file that holds one ASCII string.
std::string npy_of_word(std::string_view word);

void write_npy(const std::filesystem::path& path, const Array& x);

}  // namespace ndfuse::io
