// The public functions that write files. Each takes the format from its options or the file's name,
// and calls that format's writer.
#include "functions/io/b2nd.hpp"
#include "functions/io/formats.hpp"
#include "functions/io/matrix_market.hpp"
#include "functions/io/nd4j/nd4j.hpp"
#include "functions/io/npy.hpp"
#include "functions/io/npz.hpp"
#include "functions/io/progress.hpp"
#include "functions/io/safetensors.hpp"
#include "functions/io/table/table.hpp"
#include "primitives/invoke.hpp"

namespace ndfuse {
namespace {

/// What every save begins with: the traced call, the stage for progress, and the chosen format.
struct Saving {
  Saving(const std::filesystem::path& target, const SaveOptions& options)
      : call("save", target.native()),
        stage(options.progress),
        path(target),
        format(options.format ? *options.format : format_for_name(target)) {
    if (options.deflate && format != FileFormat::npz)
      fail<ArgumentError>("save: deflate is for npz, not ", to_string(format));
  }

  bool is_table() const noexcept { return format == FileFormat::csv || format == FileFormat::tsv; }
  char delimiter() const noexcept { return format == FileFormat::tsv ? '\t' : ','; }

  [[noreturn]] void refuse(std::string_view what, std::string_view remedy) const {
    io::fail_format(path, what, " cannot be saved as ", to_string(format), "; ", remedy);
  }

  ApiCall call;
  io::Stage stage;
  const std::filesystem::path& path;
  FileFormat format;
};

void save_matrix(const std::filesystem::path& path, const io::Matrix& x,
                 const sparse::SaveOptions& options) {
  const Saving saving(path, {});
  if (saving.format != FileFormat::mtx)
    io::fail_format(path, "the name must end in .mtx or .mtx.gz");
  io::write_matrix_market(path, x, options);
}

}  // namespace

void save(const std::filesystem::path& path, const Array& x, const SaveOptions& options) {
  const Saving saving(path, options);
  require_untraced("save", x);
  switch (saving.format) {
    case FileFormat::npy: return io::write_npy(path, x);
    case FileFormat::npz:
    case FileFormat::safetensors: return save(path, Archive{{"arr_0", x}}, options);
    case FileFormat::csv:
    case FileFormat::tsv: return io::table::write(path, {x, {}}, saving.delimiter());
    case FileFormat::mtx: return io::write_matrix_market(path, x, {});
    case FileFormat::b2nd: return io::write_b2nd(path, x);
    case FileFormat::nd4j: return io::nd4j::write_stream(path, x);
    case FileFormat::dl4j: break;
  }
  saving.refuse("an array", "use .bin for ND4J, or .npz");
}

void save(const std::filesystem::path& path, const SparseArray& x, const SaveOptions& options) {
  const Saving saving(path, options);
  if (saving.format == FileFormat::npz) return io::write_npz(path, x, options.deflate);
  if (saving.format == FileFormat::mtx) return io::write_matrix_market(path, x, {});
  saving.refuse("a sparse array", "use .npz or .mtx, or toarray");
}

void save(const std::filesystem::path& path, const Archive& x, const SaveOptions& options) {
  const Saving saving(path, options);
  if (saving.format == FileFormat::npz) return io::write_npz(path, x, options.deflate);
  if (saving.format == FileFormat::safetensors) return io::write_safetensors(path, x);
  saving.refuse("named arrays", "use .npz or .safetensors");
}

void write_csv(const std::filesystem::path& path, const Table& table, const SaveOptions& options) {
  SaveOptions as_table = options;
  if (!options.format) as_table.format = io::format_by_name(path).value_or(FileFormat::csv);
  const Saving saving(path, as_table);
  if (!saving.is_table()) saving.refuse("a table with names", "use .csv or .tsv");
  io::table::write(path, table, saving.delimiter());
}

void sparse::save(const std::filesystem::path& path, const SparseArray& x,
                  const SaveOptions& options) {
  save_matrix(path, x, options);
}

void sparse::save(const std::filesystem::path& path, const Array& x, const SaveOptions& options) {
  save_matrix(path, x, options);
}

void save_trace(const std::filesystem::path& path, const Profile& profile) {
  const std::string trace = chrome_trace(profile);
  io::OutputFile file(path);
  file.write(trace);
  file.commit();
}

}  // namespace ndfuse
