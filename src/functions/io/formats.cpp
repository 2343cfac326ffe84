// The names, extensions and signatures of the formats, and the public functions that look them up.
#include "functions/io/formats.hpp"

#include "functions/io/b2nd.hpp"
#include "functions/io/nd4j/nd4j.hpp"
#include "functions/io/npy.hpp"
#include "functions/io/progress.hpp"
#include "functions/io/safetensors.hpp"
#include "functions/io/text_source.hpp"
#include "primitives/invoke.hpp"

namespace ndfuse {
namespace {

/// In the order of `FileFormat`.
constexpr std::array<std::string_view, 9> format_names = {
    "npy", "npz", "safetensors", "csv", "tsv", "mtx", "b2nd", "nd4j", "dl4j"};

struct Extension {
  std::string_view letters;
  FileFormat format;
};

constexpr std::array<Extension, 11> extensions = {{
    {".npy", FileFormat::npy},
    {".npz", FileFormat::npz},
    {".safetensors", FileFormat::safetensors},
    {".csv", FileFormat::csv},
    {".tsv", FileFormat::tsv},
    {".txt", FileFormat::csv},
    {".mtx", FileFormat::mtx},
    {".mm", FileFormat::mtx},
    {".b2nd", FileFormat::b2nd},
    {".bin", FileFormat::nd4j},
    {".zip", FileFormat::dl4j},
}};

constexpr std::string_view matrix_market_banner = "%%matrixmarket";

/// Tables go by many extensions, such as .dat, .out and .xyz, so any text may be one.
std::optional<FileFormat> format_of_text(const std::filesystem::path& path) {
  io::TextSource source(path, none);
  const std::string start = lower_case(source.next().substr(0, 4096));
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < '\x1a'); };
  if (start.empty() || std::ranges::any_of(start, is_binary)) return none;
  return start.find(matrix_market_banner) != std::string::npos ? FileFormat::mtx : FileFormat::csv;
}

}  // namespace

std::string to_string(FileFormat format) {
  const auto index = static_cast<std::size_t>(format);
  if (index >= format_names.size()) fail<ArgumentError>("there is no file format ", index);
  return text(format_names[index]);
}

FileFormat parse_file_format(std::string_view name) {
  const auto* const found = std::ranges::find(format_names, lower_case(name));
  if (found != format_names.end()) return static_cast<FileFormat>(found - format_names.begin());
  std::string listed;
  for (const std::string_view known : format_names) listed += text(known, ", ");
  fail<ArgumentError>("format must be one of ", listed, "not ", quote(name));
}

FileFormat file_format(const std::filesystem::path& path) {
  const ApiCall call("file_format", path.native());
  io::InputFile file(path);
  return io::format_of(file);
}

FileFormat format_for_name(const std::filesystem::path& path) {
  const std::optional<FileFormat> named = io::format_by_name(path);
  if (!named) io::fail_extension(path, "");
  return *named;
}

namespace io {

std::optional<FileFormat> format_by_name(const std::filesystem::path& path) {
  const bool is_gzipped = lower_case(path.extension().string()) == ".gz";
  const std::string letters = lower_case((is_gzipped ? path.stem() : path).extension().string());
  const auto* const found = std::ranges::find(extensions, letters, &Extension::letters);
  if (found == extensions.end()) return none;
  const bool is_text = found->format >= FileFormat::csv && found->format <= FileFormat::mtx;
  return is_text || !is_gzipped ? std::optional(found->format) : none;
}

FileFormat format_of(InputFile& file) {
  if (file.peek(npy_signature.size()) == npy_signature) return FileFormat::npy;
  if (starts_as_zip(file))
    return nd4j::is_model(ZipReader(file.name())) ? FileFormat::dl4j : FileFormat::npz;
  if (lower_case(file.peek(matrix_market_banner.size())) == matrix_market_banner)
    return FileFormat::mtx;
  if (starts_as_b2nd(file)) return FileFormat::b2nd;
  if (starts_as_safetensors(file)) return FileFormat::safetensors;
  const std::optional<FileFormat> named = format_by_name(file.name());
  // ND4J's files have no signature, so a damaged file of another binary format could pass for one.
  const bool is_named_binary = named && (*named < FileFormat::csv || named == FileFormat::b2nd);
  if (!is_named_binary && nd4j::starts_as_any(file)) return FileFormat::nd4j;
  if (named) return *named;
  const Stage stage(0, 0, 1);
  if (const std::optional<FileFormat> format = format_of_text(file.name())) return *format;
  fail_extension(file.name(), "its content is of no known format, and ");
}

void fail_extension(const std::filesystem::path& path, std::string_view lead) {
  std::string listed;
  for (const Extension& extension : extensions)
    listed += text(listed.empty() ? "" : ", ", extension.letters);
  fail_format(path, lead, "its name does not end in one of ", listed, "; pass format");
}

}  // namespace io
}  // namespace ndfuse
