// The memory mapping behind arrays that are loaded with an `mmap_mode`. Touching a page of a file
// that has shrunk is fatal, so the engine has the file checked first (graph/perishable.hpp).
#pragma once

#include <sys/stat.h>

#include <string>

#include "core/noncopyable.hpp"
#include "ndfuse/io.hpp"

namespace ndfuse::io {

/// A whole file, mapped. It keeps no descriptor open, so any number of files can be mapped.
class Mapping : Noncopyable {
 public:
  /// The arrays' header is the first `header_bytes` of the open file.
  Mapping(const std::filesystem::path& path, int descriptor, std::int64_t bytes, MmapMode mode,
          std::int64_t header_bytes);
  ~Mapping();

  std::byte* data() const noexcept { return data_; }
  /// Throws a `FormatError` if the file has been cut short, or has another header.
  void require_intact() const;

 private:
  bool has_shrunk() const noexcept;

  std::filesystem::path path_;
  struct stat file_ = {};
  std::int64_t bytes_;
  std::string header_start_;
  std::byte* data_ = nullptr;
};

}  // namespace ndfuse::io
