#include "ndfuse/io.hpp"

#include <algorithm>
#include <cctype>

#include "io/csv.hpp"
#include "io/npy.hpp"

namespace ndfuse {
namespace {

std::string lower_extension(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return extension;
}

}  // namespace

Array load(const std::filesystem::path& path) {
  io::InputFile file(path);
  if (file.skip_signature(io::npy_signature)) return io::read_npy(file);
  const std::string extension =
      lower_extension(lower_extension(path) == ".gz" ? path.stem() : path);
  if (extension == ".csv" || extension == ".tsv" || extension == ".txt")
    return io::read_table(path);
  io::fail_format(path, "it does not start as a .npy file does, and is not named as a table ",
                  "(.csv, .tsv or .txt, with or without .gz)");
}

void save(const std::filesystem::path& path, const Array& x) {
  if (lower_extension(path) != ".npy") io::fail_format(path, "the name must end in .npy");
  io::write_npy(path, x);
}

}  // namespace ndfuse
