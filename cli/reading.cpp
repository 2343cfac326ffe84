#include "reading.hpp"

#include <algorithm>
#include <charconv>

namespace ndfuse::cli {
namespace {

/// A whole number is a position, unless "name:" comes before it.
Column column_of(const std::string& word) {
  if (word.starts_with("name:")) return word.substr(5);
  std::int64_t position = 0;
  const char* const end = word.data() + word.size();
  const auto parsed = std::from_chars(word.data(), end, position);
  if (parsed.ptr != end || parsed.ec != std::errc{}) return word;
  return position;
}

File read_table(const std::string& path, FileFormat format, const Reading& reading,
                Progress progress) {
  CsvOptions options = {.dtype = parse_dtype(reading.dtype.value_or("float64")),
                        .decimal = reading.decimal,
                        .header = reading.header,
                        .skiprows = reading.skiprows,
                        .progress = std::move(progress),
                        .na_values = reading.na_values,
                        .skipfooter = reading.skipfooter};
  if (reading.encoding) options.encoding = *reading.encoding;
  if (reading.format && format == FileFormat::tsv) options.delimiter = '\t';
  if (reading.delimiter) {
    const bool is_tab = reading.delimiter == "tab" || reading.delimiter == "\\t";
    if (!is_tab && reading.delimiter->size() != 1)
      throw ArgumentError("--delimiter is one character, or tab");
    options.delimiter = is_tab ? '\t' : reading.delimiter->front();
  }
  if (!reading.columns.empty())
    std::ranges::transform(reading.columns, std::back_inserter(options.columns.emplace()),
                           column_of);
  Table table = read_csv(path, options);
  return {format, table.values, std::move(table.names)};
}

Loaded cast(const Loaded& contents, DType dtype) {
  if (const auto* x = std::get_if<Array>(&contents)) return astype(*x, dtype);
  if (const auto* x = std::get_if<SparseArray>(&contents)) return x->astype(dtype);
  Archive archive = std::get<Archive>(contents);
  archive.transform([&](const Array& x) { return astype(x, dtype); });
  return archive;
}

FileFormat format_of(const std::string& path, const Reading& reading) {
  return reading.format ? parse_file_format(*reading.format) : file_format(path);
}

bool is_table(FileFormat format) { return format == FileFormat::csv || format == FileFormat::tsv; }

bool has_table_options(const Reading& reading) {
  return !reading.columns.empty() || reading.delimiter || reading.decimal || reading.header ||
         reading.skiprows != 0 || reading.skipfooter != 0 || !reading.na_values.empty() ||
         reading.encoding;
}

bool has_members(FileFormat format) {
  return format == FileFormat::npz || format == FileFormat::safetensors ||
         format == FileFormat::dl4j;
}

}  // namespace

void require_use(const Reading& reading, const std::vector<std::string>& paths) {
  const auto any_is = [&](auto is_wanted) {
    return std::ranges::any_of(paths, [&](const std::string& path) {
      return !path.empty() && is_wanted(format_of(path, reading));
    });
  };
  if (has_table_options(reading) && !any_is(is_table)) {
    throw ArgumentError(
        "--columns, --delimiter, --decimal, --header, --skiprows, --skipfooter, --na-values and "
        "--encoding are for tables");
  }
  // A .npy file has members only if it holds records, which its header shows.
  const auto holds_records = [&](const std::string& path) {
    return !path.empty() && format_of(path, reading) == FileFormat::npy &&
           std::holds_alternative<Archive>(load_any(path, {FileFormat::npy, MmapMode::read_only}));
  };
  if (!reading.names.empty() && !any_is([](FileFormat format) {
        return has_members(format) || format == FileFormat::nd4j;
      }) &&
      std::ranges::none_of(paths, holds_records))
    throw ArgumentError("--name is for archives");
}

File read(const std::string& path, const Reading& reading, ProgressBar& bar, bool needs_names) {
  const FileFormat format = format_of(path, reading);
  if (is_table(format) && (needs_names || has_table_options(reading) || reading.dtype ||
                           (reading.format && format == FileFormat::tsv)))
    return read_table(path, format, reading, bar.start("reading"));
  LoadOptions options = {.format = format, .progress = bar.start("reading")};
  if (env().default_device() == Device{}) options.mmap_mode = MmapMode::read_only;
  // Of two files, one may be an archive and the other not.
  if (has_members(format) && !reading.names.empty()) options.names = reading.names;
  Loaded contents = load_any(path, options);
  if (const auto* all = std::get_if<Archive>(&contents); all != nullptr && !reading.names.empty()) {
    Archive chosen;
    chosen.set_metadata(all->metadata());
    for (const std::string& name : reading.names) chosen.add(name, all->at(name));
    contents = std::move(chosen);
  }
  return {format, reading.dtype ? cast(contents, parse_dtype(*reading.dtype)) : contents};
}

Loaded only_array(const std::string& path, const Loaded& contents) {
  const auto* const archive = std::get_if<Archive>(&contents);
  if (archive == nullptr) return contents;
  if (archive->size() == 1) return archive->begin()->second;
  throw ArgumentError(path + " has " + std::to_string(archive->size()) +
                      " arrays; choose one with --name");
}

Array dense_array(const std::string& path, const Loaded& contents) {
  const Loaded one = only_array(path, contents);
  const auto* const matrix = std::get_if<SparseArray>(&one);
  return matrix != nullptr ? matrix->toarray() : std::get<Array>(one);
}

}  // namespace ndfuse::cli
