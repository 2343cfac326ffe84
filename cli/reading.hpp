#pragma once

#include "ndfuse/ndfuse.hpp"
#include "progress_bar.hpp"

namespace ndfuse::cli {

/// The options that say how to read a file.
struct Reading {
  std::optional<std::string> format;
  /// With one, the file stands for that array.
  std::vector<std::string> names;
  /// Names, or else positions.
  std::vector<std::string> columns;
  std::optional<std::string> dtype;
  std::optional<std::string> delimiter;
  std::optional<char> decimal;
  std::optional<bool> header;
  std::int64_t skiprows = 0;
  std::int64_t skipfooter = 0;
  std::vector<std::string> na_values;
  std::optional<std::string> encoding;
};

struct File {
  FileFormat format;
  Loaded contents;
  std::vector<std::string> columns = {};
};

/// Throws if an option applies to none of the files.
void require_use(const Reading& reading, const std::vector<std::string>& paths);

/// Unless it `needs_names`, a table is read as `load` reads it, whatever its encoding.
File read(const std::string& path, const Reading& reading, ProgressBar& bar,
          bool needs_names = false);

/// The only array of an archive, or `contents` if that is no archive.
Loaded only_array(const std::string& path, const Loaded& contents);
/// The same, and not sparse.
Array dense_array(const std::string& path, const Loaded& contents);

}  // namespace ndfuse::cli
