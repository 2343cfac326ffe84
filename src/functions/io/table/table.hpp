// Tables of numbers in text, such as CSV and TSV, for `read_csv`, `write_csv`, `load` and `save`.
#pragma once

#include "ndfuse/io.hpp"

namespace ndfuse::io::table {

/// Reads a table onto the host. `prefers_tabs` says that the file is named or said to be TSV.
Table read(const std::filesystem::path& path, const CsvOptions& options, bool prefers_tabs);
/// The values that `read` gives with default options. No names are returned, so the text may be in
/// any encoding that extends ASCII.
Array read_values(const std::filesystem::path& path, bool prefers_tabs);
void write(const std::filesystem::path& path, const Table& table, char delimiter);

}  // namespace ndfuse::io::table
