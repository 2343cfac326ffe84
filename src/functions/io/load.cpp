// The public functions that read files. Each finds the format, has that format's reader build the
// result on the host, and then moves it to the default device, unless it is mapped or compressed.
#include "functions/io/b2nd.hpp"
#include "functions/io/formats.hpp"
#include "functions/io/matrix_market.hpp"
#include "functions/io/nd4j/nd4j.hpp"
#include "functions/io/npy.hpp"
#include "functions/io/npz.hpp"
#include "functions/io/progress.hpp"
#include "functions/io/safetensors.hpp"
#include "functions/io/table/table.hpp"
#include "ndfuse/evaluation.hpp"
#include "primitives/invoke.hpp"

namespace ndfuse {
namespace {

Loaded load_on_host(const std::filesystem::path& path, const LoadOptions& options,
                    bool wants_matrix) {
  io::InputFile file(path, options.mmap_mode);
  const FileFormat format = options.format ? *options.format : io::format_of(file);
  if (options.mmap_mode == MmapMode::read_write && format != FileFormat::npy &&
      format != FileFormat::safetensors)
    fail<ArgumentError>("load: a file of format ", to_string(format),
                        " cannot be mapped for writing");
  switch (format) {
    case FileFormat::npy: return io::read_npy(file, options);
    case FileFormat::npz: return io::read_npz(io::ZipReader(path), options, wants_matrix);
    case FileFormat::safetensors: return io::read_safetensors(file, options);
    case FileFormat::csv:
    case FileFormat::tsv: return io::table::read_values(path, format == FileFormat::tsv);
    case FileFormat::mtx: return io::read_matrix_market(path);
    case FileFormat::b2nd: return io::read_b2nd(file);
    case FileFormat::nd4j: return io::nd4j::read_any(file, options);
    case FileFormat::dl4j: return io::nd4j::read_model(io::ZipReader(path), options);
  }
  fail<ArgumentError>("there is no file format ", static_cast<int>(format));
}

SparseArray delivered(const SparseArray& x, Device device) { return x.to_device(device); }

Array delivered(const Array& x, Device device) {
  eval(x);
  return storage_of(x).blocks ? x : x.to_device(device);
}

Archive delivered(Archive archive, Device device) {
  archive.transform([&](const Array& x) { return delivered(x, device); });
  return archive;
}

[[noreturn]] void fail_contents(const std::filesystem::path& path, const Loaded& loaded) {
  constexpr std::array remedies = {"one array; use load", "a sparse matrix; use sparse::load",
                                   "named arrays; use load_archive"};
  io::fail_format(path, "it holds ", remedies[loaded.index()], " or load_any");
}

Loaded load_contents(const std::filesystem::path& path, const LoadOptions& options,
                     bool wants_matrix) {
  const ApiCall call("load", path.native());
  const io::Stage stage(options.progress);
  Loaded loaded = load_on_host(path, options, wants_matrix);
  if (options.names && !std::holds_alternative<Archive>(loaded))
    fail<ArgumentError>("load: ", path.string(), " has no named arrays to choose among");
  io::Stage::reach(1, 1);
  const Device device = options.mmap_mode ? Device{} : this_context().default_device();
  return std::visit([&](auto& x) -> Loaded { return delivered(std::move(x), device); }, loaded);
}

}  // namespace

Loaded load_any(const std::filesystem::path& path, const LoadOptions& options) {
  return load_contents(path, options, false);
}

Array load(const std::filesystem::path& path, const LoadOptions& options) {
  const Loaded loaded = load_any(path, options);
  if (const auto* x = std::get_if<Array>(&loaded)) return *x;
  fail_contents(path, loaded);
}

Archive load_archive(const std::filesystem::path& path, const LoadOptions& options) {
  Loaded loaded = load_any(path, options);
  if (auto* archive = std::get_if<Archive>(&loaded)) return std::move(*archive);
  fail_contents(path, loaded);
}

SparseArray sparse::load(const std::filesystem::path& path, const LoadOptions& options) {
  const Loaded loaded = load_contents(path, options, true);
  if (const auto* x = std::get_if<Array>(&loaded)) return coo_array(*x);
  if (const auto* x = std::get_if<SparseArray>(&loaded)) return *x;
  io::fail_format(path, "it holds named arrays, not a matrix");
}

Table read_csv(const std::filesystem::path& path, const CsvOptions& options) {
  const ApiCall call("read_csv", path.native());
  const io::Stage stage(options.progress);
  Table table = io::table::read(path, options, io::format_by_name(path) == FileFormat::tsv);
  io::Stage::reach(1, 1);
  table.values = delivered(table.values, this_context().default_device());
  return table;
}

}  // namespace ndfuse
