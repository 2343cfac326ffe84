// The file that the writers of formats write to. The path gets the new content only on `commit`.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

#include "functions/io/replacement.hpp"

namespace ndfuse::io {

/// Buffered writing to a `Replacement`.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  /// Allocates disk space for about so many more bytes, which makes writing them quicker.
  void expect(std::int64_t bytes) noexcept;
  void write(const void* data, std::int64_t bytes);
  void write(std::string_view bytes) { write(bytes.data(), std::ssize(bytes)); }
  /// As `fseek`.
  void seek(std::int64_t offset, int whence);
  std::int64_t position() const noexcept { return std::ftell(file_.get()); }
  void commit();

 private:
  Replacement replacement_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace ndfuse::io
