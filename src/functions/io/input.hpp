// The source of bytes that every reader uses: a file, a member of a zip, or gzipped data. Each read
// is checked against the size, so a damaged header cannot make a reader run past the end.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/noncopyable.hpp"
#include "functions/io/errors.hpp"
#include "functions/io/replacement.hpp"
#include "ndfuse/io.hpp"

namespace ndfuse::io {

static_assert(std::endian::native == std::endian::little);

class Mapping;

/// A known number of bytes, which are read in order. To *pass* bytes is to move beyond them. Each
/// `what` names the part being read, such as "the header", for error messages.
class Input : Noncopyable {
 public:
  virtual ~Input() = default;

  /// A path, perhaps with the member of an archive.
  const std::string& name() const noexcept { return name_; }
  std::int64_t position() const noexcept { return position_; }
  std::int64_t left() const noexcept { return size_ - position_; }

  /// Throws a `FormatError` that gives the offset: the content is damaged.
  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    fail_format(name_, parts..., ", at offset ", position_);
  }
  /// Throws `Unsupported`: the content is sound, but cannot be loaded.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    ndfuse::fail<Unsupported>(name_, ": ", parts...);
  }

  /// Throws unless this many bytes are left.
  void require(std::int64_t bytes, std::string_view what) const;
  void require_end(std::string_view what) const;

  /// The next bytes, or as many as there are, without passing them.
  std::string_view peek(std::int64_t bytes);
  void read(void* out, std::int64_t bytes, std::string_view what);
  std::string read_text(std::int64_t bytes, std::string_view what);

  template <class T>
  T read_number(std::endian order, std::string_view what) {
    std::array<std::byte, sizeof(T)> bytes = {};
    read(bytes.data(), sizeof(T), what);
    if (order != std::endian::native) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

 protected:
  explicit Input(std::string name, std::int64_t size = 0) : name_(std::move(name)), size_(size) {}

  void set_size(std::int64_t size) noexcept { size_ = size; }
  /// Skips bytes. That is right only if `fetch` goes by its offset, as a file's does.
  void pass_over(std::int64_t bytes, std::string_view what);

 private:
  /// Copies exactly `bytes` from `offset` to `out`, or throws.
  virtual void fetch(std::byte* out, std::int64_t offset, std::int64_t bytes) = 0;

  std::string name_;
  std::int64_t size_;
  std::int64_t position_ = 0;
  /// The bytes from `position_` on that have been fetched but not passed.
  std::string peeked_;
};

/// A regular file. Large reads are shared among threads.
class InputFile final : public Input {
 public:
  explicit InputFile(const std::filesystem::path& path, std::optional<MmapMode> mode = none);

  using Input::pass_over;

  std::optional<MmapMode> mmap_mode() const noexcept { return mode_; }
  /// Marks all that has been read as the header. A mapping checks later that it has not changed.
  void end_header() noexcept { header_bytes_ = position(); }
  /// Passes the next bytes, and returns their address in a mapping of the file, which lasts as long
  /// as the result. The result's deleter is a `graph::Perishable`, which checks the file.
  std::shared_ptr<std::byte> map(std::int64_t bytes, std::string_view what);

 private:
  void fetch(std::byte* out, std::int64_t offset, std::int64_t bytes) override;

  Descriptor descriptor_;
  std::optional<MmapMode> mode_;
  std::int64_t header_bytes_ = 0;
  std::shared_ptr<const Mapping> mapping_;
};

}  // namespace ndfuse::io
