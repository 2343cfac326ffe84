// The C functions that load and save arrays, sparse arrays and archives, and that read CSV.
#include "capi/call.hpp"
#include "capi/handles.hpp"
#include "ndfuse/io.hpp"

using namespace ndfuse;
using namespace ndfuse::capi;

namespace {

std::optional<FileFormat> format_of(const ndf_file_options& given) {
  return given.format == nullptr ? none : std::optional(parse_file_format(given.format));
}

LoadOptions loading(const ndf_file_options* options) {
  const ndf_file_options given = fields_of(options);
  LoadOptions own = {.format = format_of(given)};
  switch (given.mmap_mode) {
    case 0: break;
    case 'r': own.mmap_mode = MmapMode::read_only; break;
    case '+': own.mmap_mode = MmapMode::read_write; break;
    case 'c': own.mmap_mode = MmapMode::copy_on_write; break;
    default: fail<ArgumentError>("mmap_mode is 'r', '+' or 'c', not ", given.mmap_mode);
  }
  return own;
}

SaveOptions saving(const ndf_file_options* options) {
  const ndf_file_options given = fields_of(options);
  return {.format = format_of(given), .deflate = given.deflate != 0};
}

std::optional<char> character(std::int32_t code) {
  return code == 0 ? none : std::optional(choice<char>("ASCII character", code, 0, 127));
}

CsvOptions reading(const ndf_csv_options& given) {
  CsvOptions own = {.dtype = optional_dtype(given.dtype).value_or(float64),
                    .delimiter = character(given.delimiter),
                    .decimal = character(given.decimal),
                    .skiprows = given.skiprows,
                    .na_values = strings_of(given.na_values, given.na_value_count),
                    .skipfooter = given.skipfooter};
  if (given.encoding != nullptr) own.encoding = given.encoding;
  if (given.header != 0) own.header = given.header > 0;
  if (given.column_names != nullptr) {
    const std::vector<std::string> names = strings_of(given.column_names, given.column_count);
    own.columns.emplace(names.begin(), names.end());
  } else if (given.column_count != 0) {
    const std::span positions = list_of(given.column_positions, given.column_count);
    own.columns.emplace(positions.begin(), positions.end());
  }
  return own;
}

}  // namespace

ndf_status ndf_load(const char* path, const ndf_file_options* options, ndf_array** out) {
  return make(out, [&] { return load(present(path), loading(options)); });
}

ndf_status ndf_save(const char* path, const ndf_array* x, const ndf_file_options* options) {
  return run([&] { save(present(path), array_of(x), saving(options)); });
}

ndf_status ndf_sparse_load(const char* path, const ndf_file_options* options, ndf_sparse** out) {
  return make(out, [&] { return sparse::load(present(path), loading(options)); });
}

ndf_status ndf_sparse_save(const char* path, const ndf_sparse* x, const ndf_file_options* options) {
  return run([&] { ndfuse::save(present(path), value_of(x), saving(options)); });
}

void ndf_archive_free(ndf_archive* archive) { delete archive; }

ndf_status ndf_archive_load(const char* path, const ndf_file_options* options, ndf_archive** out) {
  return make(out, [&] { return load_archive(present(path), loading(options)); });
}

ndf_status ndf_archive_save(const char* path, const ndf_archive* archive,
                            const ndf_file_options* options) {
  return run([&] { save(present(path), value_of(archive), saving(options)); });
}

ndf_status ndf_archive_new(ndf_archive** out) {
  return make(out, [] { return Archive(); });
}

ndf_status ndf_archive_add(ndf_archive* archive, const char* name, const ndf_array* x) {
  return run([&] { value_of(archive).add(present(name), array_of(x)); });
}

ndf_status ndf_archive_names(const ndf_archive* archive, const char* const** names,
                             int64_t* count) {
  return guarded(
      Place::current(),
      [&] {
        std::vector<std::string> all;
        for (const auto& [name, x] : value_of(archive)) all.push_back(name);
        *present(count) = std::ssize(all);
        *names = keep(std::move(all));
      },
      names);
}

ndf_status ndf_archive_at(const ndf_archive* archive, const char* name, ndf_array** out) {
  return make(out, [&] { return value_of(archive).at(present(name)); });
}

ndf_status ndf_read_csv(const char* path, const ndf_csv_options* options, ndf_array** values,
                        const char* const** names, int64_t* name_count) {
  return make(values, [&] {
    present(names);
    present(name_count);
    Table table = read_csv(present(path), reading(fields_of(options)));
    *name_count = std::ssize(table.names);
    *names = keep(std::move(table.names));
    return table.values;
  });
}
