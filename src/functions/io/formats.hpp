// Tells which format a file has, so that `load` and `save` can choose its reader or writer.
#pragma once

#include "functions/io/input.hpp"

namespace ndfuse::io {

/// The format that the extension names, in any letter case. A text format may have .gz after it.
std::optional<FileFormat> format_by_name(const std::filesystem::path& path);
/// The format by the file's content, and failing that by its name. Any other text is taken for a
/// table. The file's position does not move.
FileFormat format_of(InputFile& file);

/// Throws that the extension names no format. The message starts with `lead`.
[[noreturn]] void fail_extension(const std::filesystem::path& path, std::string_view lead);

}  // namespace ndfuse::io
