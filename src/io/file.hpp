#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::io {

/// Throws the `FileError` for `errno`.
[[noreturn]] void fail_io(std::string_view action, const std::filesystem::path& path);

template <class... Parts>
[[noreturn]] void fail_format(const std::filesystem::path& path, const Parts&... parts) {
  fail<FormatError>(path.string(), ": ", parts...);
}

struct FileCloser {
  void operator()(std::FILE* file) const noexcept { (void)std::fclose(file); }
};

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const noexcept { return path_; }
  std::int64_t position() const noexcept { return position_; }
  /// Throws `FormatError` unless this many bytes are left. `what` names them.
  void require(std::int64_t bytes, std::string_view what) const;
  void read(void* out, std::int64_t bytes, std::string_view what);
  std::string read_text(std::int64_t bytes, std::string_view what);
  /// Reads `signature` if the file starts with it.
  bool skip_signature(std::string_view signature);

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, FileCloser> file_;
  std::int64_t size_ = 0;
  std::int64_t position_ = 0;
};

/// Writes beside `path`, and replaces that file only on `commit`, so that a crash or a full disk
/// leaves the old one whole.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(const void* data, std::int64_t bytes);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::unique_ptr<std::FILE, FileCloser> file_;
};

}  // namespace ndfuse::io
