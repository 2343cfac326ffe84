#include "ndfuse/io.hpp"

#include "array/api_call.hpp"
#include "io/csv.hpp"
#include "io/npy.hpp"

namespace ndfuse {
namespace {

std::string lower_extension(const std::filesystem::path& path) {
  return lower_case(path.extension().string());
}

Array load_on_host(const std::filesystem::path& path) {
  io::InputFile file(path);
  if (file.skip_signature(io::npy_signature)) return io::read_npy(file);
  const std::string extension =
      lower_extension(lower_extension(path) == ".gz" ? path.stem() : path);
  if (extension == ".csv" || extension == ".tsv" || extension == ".txt")
    return io::read_table(path);
  io::fail_format(path, "it does not start as a .npy file does, and is not named as a table ",
                  "(.csv, .tsv or .txt, with or without .gz)");
}

}  // namespace

Array load(const std::filesystem::path& path) {
  const ApiCall call("load", path.native());
  return load_on_host(path).to_device(this_context().default_device());
}

void save(const std::filesystem::path& path, const Array& x) {
  const ApiCall call("save", path.native(), x);
  if (lower_extension(path) != ".npy") io::fail_format(path, "the name must end in .npy");
  io::write_npy(path, x);
}

void save_trace(const std::filesystem::path& path, const Profile& profile) {
  const std::string trace = chrome_trace(profile);
  io::OutputFile file(path);
  file.write(trace.data(), std::ssize(trace));
  file.commit();
}

}  // namespace ndfuse
