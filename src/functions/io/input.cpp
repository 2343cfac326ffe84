// Checked reads, in steps of 32 MB between which progress is reported, and the opening of files.
#include "functions/io/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "core/layout.hpp"
#include "core/team.hpp"
#include "functions/io/mapping.hpp"
#include "functions/io/progress.hpp"
#include "graph/perishable.hpp"

namespace ndfuse::io {

void Input::require(std::int64_t bytes, std::string_view what) const {
  if (bytes < 0) fail(what, " has a negative size");
  if (bytes > left()) {
    fail_format(name_, "the file is cut short: ", what, " needs ", bytes, " bytes from offset ",
                position_, ", and ", left(), " are left");
  }
}

void Input::require_end(std::string_view what) const {
  if (left() != 0) fail(left(), " more bytes follow ", what);
}

std::string_view Input::peek(std::int64_t bytes) {
  const std::int64_t held = std::ssize(peeked_);
  if (const std::int64_t wanted = std::min(bytes, left()); wanted > held) {
    peeked_.resize(wanted);
    fetch(reinterpret_cast<std::byte*>(peeked_.data()) + held, position_ + held, wanted - held);
  }
  return std::string_view(peeked_).substr(0, bytes);
}

void Input::read(void* out, std::int64_t bytes, std::string_view what) {
  constexpr std::int64_t step = std::int64_t{32} << 20U;
  require(bytes, what);
  if (bytes == 0) return;
  const auto held = static_cast<std::int64_t>(peeked_.copy(static_cast<char*>(out), bytes));
  for (std::int64_t done = held; done < bytes; done += step) {
    Stage::reach(position_ + done, size_);
    fetch(static_cast<std::byte*>(out) + done, position_ + done, std::min(step, bytes - done));
  }
  pass_over(bytes, what);
}

void Input::pass_over(std::int64_t bytes, std::string_view what) {
  require(bytes, what);
  peeked_.erase(0, bytes);
  position_ += bytes;
}

std::string Input::read_text(std::int64_t bytes, std::string_view what) {
  require(bytes, what);
  std::string contents(bytes, '\0');
  read(contents.data(), bytes, what);
  return contents;
}

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(const std::filesystem::path& path, std::optional<MmapMode> mode)
    : Input(path.string()),
      descriptor_(open(path.c_str(), (mode == MmapMode::read_write ? O_RDWR : O_RDONLY) |
                                         O_CLOEXEC | O_NONBLOCK)),
      mode_(mode) {
  if (!descriptor_) fail_io("open", path);
  struct stat status = {};
  if (fstat(descriptor_.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    if (S_ISDIR(status.st_mode)) fail_io("open", path, EISDIR);
    raise(FileError(text("cannot read ", name(), ": it is not a regular file"), ESPIPE));
  }
  set_size(status.st_size);
}

void InputFile::fetch(std::byte* out, std::int64_t offset, std::int64_t bytes) {
  constexpr std::int64_t piece = std::int64_t{2} << 20U;
  constexpr int shrank = -1;
  std::atomic<int> failure = 0;
  Team({}, Workload{bytes > piece ? bytes / 8 : 0, 2})
      .share(bytes, piece, [&](std::int64_t at, std::int64_t end) {
        while (at < end && failure == 0) {
          const std::int64_t count = pread(descriptor_.get(), out + at, end - at, offset + at);
          if (count > 0) at += count;
          else if (count == 0 || errno != EINTR) failure = count == 0 ? shrank : errno;
        }
      });
  if (failure == shrank) fail("the file shrank while it was being read");
  if (failure != 0) fail_io("read", name(), failure);
}

std::shared_ptr<std::byte> InputFile::map(std::int64_t bytes, std::string_view what) {
  require(bytes, what);
  if (!mapping_) {
    mapping_ = std::make_shared<Mapping>(name(), descriptor_.get(), position() + left(),
                                         mode_.value_or(MmapMode::read_only), header_bytes_);
  }
  std::shared_ptr<std::byte> part(
      mapping_->data() + position(),
      graph::Perishable{[mapping = mapping_] { mapping->require_intact(); }});
  pass_over(bytes, what);
  return part;
}

}  // namespace ndfuse::io
