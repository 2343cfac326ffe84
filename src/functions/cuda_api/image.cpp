// Walks a cubin's ELF header and sections, and checks each against its size.
#include "functions/cuda_api/image.hpp"

#include <elf.h>

#include <cstring>

#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::cuda {
namespace {

void require_within(std::span<const std::byte> cubin, std::uint64_t offset, std::uint64_t bytes) {
  if (offset > cubin.size() || bytes > cubin.size() - offset) {
    fail<FormatError>("the cubin is cut short: it has ", cubin.size(), " bytes, and describes ",
                      bytes, " from offset ", offset);
  }
}

template <class Record>
Record record_at(std::span<const std::byte> cubin, std::uint64_t offset) {
  require_within(cubin, offset, sizeof(Record));
  Record record = {};
  std::memcpy(&record, cubin.data() + offset, sizeof record);
  return record;
}

}  // namespace

std::string checked_cubin(std::span<const std::byte> cubin) {
  std::string image(reinterpret_cast<const char*>(cubin.data()), cubin.size());
  if (!image.starts_with(ELFMAG))
    fail<FormatError>("a cubin is an ELF file, and this starts ", quote(image, 16));
  const auto header = record_at<Elf64_Ehdr>(cubin, 0);
  require_within(cubin, header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize);
  for (std::uint64_t index = 0; index < header.e_shnum; ++index) {
    const auto section =
        record_at<Elf64_Shdr>(cubin, header.e_shoff + (index * header.e_shentsize));
    // NVIDIA's own types of section include some that take no room in the file.
    if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC) {
      require_within(cubin, section.sh_offset, section.sh_size);
    }
  }
  return image;
}

}  // namespace ndfuse::cuda
