#pragma once

#include "ndfuse/io.hpp"

namespace ndfuse::io::table {

/// On the host. `prefers_tabs` if the file is named or said to be TSV.
Table read(const std::filesystem::path& path, const CsvOptions& options, bool prefers_tabs);
/// As `read` by default. It gives no names, so text of any encoding that extends ASCII will do.
Array read_values(const std::filesystem::path& path, bool prefers_tabs);
void write(const std::filesystem::path& path, const Table& table, char delimiter);

}  // namespace ndfuse::io::table
