#pragma once

#include "functions/io/input.hpp"

namespace ndfuse::io {

/// The format that an extension names, in any letter case. Text may have .gz after it.
std::optional<FileFormat> format_by_name(const std::filesystem::path& path);
/// By its content, and failing that by its name; other text is a table. It passes none of the file.
FileFormat format_of(InputFile& file);

[[noreturn]] void fail_extension(const std::filesystem::path& path, std::string_view lead);

}  // namespace ndfuse::io
