#include "io/file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

namespace ndfuse::io {

void fail_io(std::string_view action, const std::filesystem::path& path) {
  const int number = errno;
  raise(FileError(
      text("cannot ", action, ' ', path.string(), ": ", std::generic_category().message(number)),
      number));
}

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rbe")) {
  struct stat status = {};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail_io("open", path_);
  if (S_ISDIR(status.st_mode)) {
    errno = EISDIR;
    fail_io("open", path_);
  }
  size_ = status.st_size;
}

void InputFile::require(std::int64_t bytes, std::string_view what) const {
  if (bytes > size_ - position_) {
    fail_format(path_, "the file is cut short: ", what, " needs ", bytes, " bytes from offset ",
                position_, ", and ", size_ - position_, " are left");
  }
}

void InputFile::read(void* out, std::int64_t bytes, std::string_view what) {
  require(bytes, what);
  if (bytes > 0 && std::fread(out, bytes, 1, file_.get()) != 1) {
    if (std::ferror(file_.get()) != 0) fail_io("read", path_);
    fail_format(path_, "the file shrank while ", what, " was being read");
  }
  position_ += bytes;
}

std::string InputFile::read_text(std::int64_t bytes, std::string_view what) {
  require(bytes, what);
  std::string contents(bytes, '\0');
  read(contents.data(), bytes, what);
  return contents;
}

bool InputFile::skip_signature(std::string_view signature) {
  if (size_ < std::ssize(signature)) return false;
  if (read_text(std::ssize(signature), "the signature") == signature) return true;
  if (std::fseek(file_.get(), 0, SEEK_SET) != 0) fail_io("read", path_);
  position_ = 0;
  return false;
}

OutputFile::OutputFile(const std::filesystem::path& path) {
  // Through a link, it is the target that gets replaced.
  std::error_code failure;
  path_ = std::filesystem::weakly_canonical(path, failure);
  if (failure) path_ = path;
  temporary_ = path_.parent_path() / text(".ndfuse-", getpid(), '-', std::random_device()());
  file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
  if (!file_) fail_io("write", path);
  struct stat old = {};
  if (stat(path_.c_str(), &old) == 0) fchmod(fileno(file_.get()), old.st_mode & ACCESSPERMS);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(const void* data, std::int64_t bytes) {
  if (bytes > 0 && std::fwrite(data, bytes, 1, file_.get()) != 1) fail_io("write", path_);
}

void OutputFile::commit() {
  if (std::fclose(file_.release()) != 0 || std::rename(temporary_.c_str(), path_.c_str()) != 0) {
    fail_io("write", path_);
  }
  temporary_.clear();
}

}  // namespace ndfuse::io
