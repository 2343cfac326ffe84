// Buffers writes with stdio, and gives the kernel hints about large ones.
#include "functions/io/output.hpp"

#include <fcntl.h>

#include "functions/io/errors.hpp"

namespace ndfuse::io {
namespace {

constexpr std::int64_t large_write = std::int64_t{1} << 20U;

}  // namespace

// The stream has a descriptor of its own, because some file systems report a failed write only when
// one is closed.
OutputFile::OutputFile(const std::filesystem::path& path)
    : replacement_(path), file_(nullptr, std::fclose) {
  const int descriptor = fcntl(replacement_.descriptor(), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) fail_io("write", path);
  file_.reset(fdopen(descriptor, "wb"));
  if (file_) return;
  close(descriptor);
  throw std::bad_alloc();
}

void OutputFile::expect(std::int64_t bytes) noexcept {
  if (bytes >= large_write) fallocate(fileno(file_.get()), FALLOC_FL_KEEP_SIZE, position(), bytes);
}

void OutputFile::write(const void* data, std::int64_t bytes) {
  if (bytes > 0 && std::fwrite(data, bytes, 1, file_.get()) != 1)
    fail_io("write", replacement_.path());
  // Start writing to the disk now, so that `commit` has less to wait for.
  if (bytes >= large_write && replacement_.has_predecessor())
    sync_file_range(fileno(file_.get()), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void OutputFile::seek(std::int64_t offset, int whence) {
  if (std::fseek(file_.get(), offset, whence) != 0) fail_io("write", replacement_.path());
}

void OutputFile::commit() {
  if (std::fclose(file_.release()) != 0) fail_io("write", replacement_.path());
  replacement_.commit();
}

}  // namespace ndfuse::io
