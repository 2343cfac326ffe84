// Maps a file, and detects that it has since been cut short or rewritten.
#include "functions/io/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "functions/io/errors.hpp"

namespace ndfuse::io {
namespace {

/// `require_intact` runs for each op, so it compares at most this many bytes of the header.
constexpr std::int64_t most_compared = 16384;
/// MADV_POPULATE_READ, which the headers of older systems lack.
constexpr int populate_for_reading = 22;

}  // namespace

Mapping::Mapping(const std::filesystem::path& path, int descriptor, std::int64_t bytes,
                 MmapMode mode, std::int64_t header_bytes)
    : path_(absolute(path)),
      bytes_(bytes),
      header_start_(std::min(header_bytes, most_compared), '\0') {
  if (fstat(descriptor, &file_) != 0 ||
      pread(descriptor, header_start_.data(), header_start_.size(), 0) < 0)
    fail_io("map", path);
  void* const start =
      mmap(nullptr, bytes, mode == MmapMode::read_only ? PROT_READ : PROT_READ | PROT_WRITE,
           mode == MmapMode::copy_on_write ? MAP_PRIVATE : MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) fail_io("map", path);
  data_ = static_cast<std::byte*>(start);
}

Mapping::~Mapping() { munmap(data_, bytes_); }

bool Mapping::has_shrunk() const noexcept {
  struct stat now = {};
  if (stat(path_.c_str(), &now) == 0 && now.st_dev == file_.st_dev && now.st_ino == file_.st_ino)
    return now.st_size < bytes_;
  // The file has lost its name. The kernel still says whether reading its last page would fault.
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  return madvise(data_ + ((bytes_ - 1) / page * page), 1, populate_for_reading) != 0 &&
         errno == EFAULT;
}

void Mapping::require_intact() const {
  if (has_shrunk() || std::memcmp(data_, header_start_.data(), header_start_.size()) != 0)
    fail_format(path_, "it was cut short or rewritten while it was mapped; load it again");
}

}  // namespace ndfuse::io
