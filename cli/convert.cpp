#include "commands.hpp"

namespace ndfuse::cli {

Report convert(const std::string& path, const Reading& reading, const Conversion& conversion,
               ProgressBar& bar) {
  const std::string& output = conversion.output;
  const FileFormat format =
      conversion.format ? parse_file_format(*conversion.format) : format_for_name(output);
  if (conversion.compression && format != FileFormat::b2nd)
    throw ArgumentError("--codec, --level and --lossy are for b2nd, not " + to_string(format));
  const bool is_table = format == FileFormat::csv || format == FileFormat::tsv;
  const File file = read(path, reading, bar, is_table);
  Report report = {{"input", path},
                   {"input_format", to_string(file.format)},
                   {"output", output},
                   {"output_format", to_string(format)}};
  const auto* const archive = std::get_if<Archive>(&file.contents);
  const auto* const matrix = std::get_if<SparseArray>(&file.contents);
  const auto write = [&](const auto& x) {
    save(output, x, {format, conversion.deflate, bar.start("writing")});
  };
  const bool has_members = format == FileFormat::npz || format == FileFormat::safetensors;
  if (archive != nullptr && !has_members && reading.names.empty() &&
      (!archive->refused().empty() || !archive->metadata().empty())) {
    throw ArgumentError(path + " has metadata or members that " + to_string(format) +
                        " cannot hold; choose an array with --name");
  }
  if (archive != nullptr && has_members) {
    write(*archive);
  } else if (matrix != nullptr && (format == FileFormat::npz || format == FileFormat::mtx)) {
    write(*matrix);
  } else if (is_table) {
    write_csv(output, {dense_array(path, file.contents), file.columns},
              {format, conversion.deflate, bar.start("writing")});
  } else if (conversion.compression) {
    bar.start("encoding");
    const Array x = compress(dense_array(path, file.contents), *conversion.compression);
    report["max_error"] = compression_info(x).max_error;
    write(x);
  } else {
    write(dense_array(path, file.contents));
  }
  report["bytes"] = std::filesystem::file_size(output);
  return report;
}

}  // namespace ndfuse::cli
