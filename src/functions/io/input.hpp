#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "functions/io/errors.hpp"
#include "ndfuse/io.hpp"

namespace ndfuse::io {

static_assert(std::endian::native == std::endian::little);

class Mapping;

/// Bytes of a known number, which are read in order. `what` names a part of them in errors.
class Input {
 public:
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input() = default;

  /// A path, perhaps with the member of an archive.
  const std::string& name() const noexcept { return name_; }
  std::int64_t position() const noexcept { return position_; }
  std::int64_t left() const noexcept { return size_ - position_; }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    fail_format(name_, parts..., ", at offset ", position_);
  }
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
  /// For a `fetch` that goes by the offset.
  void pass_over(std::int64_t bytes, std::string_view what);

 private:
  /// Gives all of the bytes, or throws.
  virtual void fetch(std::byte* out, std::int64_t offset, std::int64_t bytes) = 0;

  std::string name_;
  std::int64_t size_;
  std::int64_t position_ = 0;
  std::string peeked_;
};

class InputFile final : public Input {
 public:
  explicit InputFile(const std::filesystem::path& path, std::optional<MmapMode> mode = none);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() override;

  using Input::pass_over;

  std::optional<MmapMode> mmap_mode() const noexcept { return mode_; }
  /// Notes that what has been read so far describes the arrays to be mapped.
  void end_header() noexcept { header_bytes_ = position(); }
  /// The next bytes in a mapping of the file, which lasts as long as the result. It passes them.
  /// The result is `graph::Perishable`.
  std::shared_ptr<std::byte> map(std::int64_t bytes, std::string_view what);

 private:
  void fetch(std::byte* out, std::int64_t offset, std::int64_t bytes) override;

  int descriptor_;
  std::optional<MmapMode> mode_;
  std::int64_t header_bytes_ = 0;
  std::shared_ptr<const Mapping> mapping_;
};

}  // namespace ndfuse::io
