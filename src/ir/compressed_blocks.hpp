// How a back end reads a compressed array without knowing its codec. functions/compression
// implements this interface, and the CPU decodes blocks as a pass or a gather reaches them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/noncopyable.hpp"

namespace ndfuse::ir {

/// Elements that are kept encoded, a block at a time. Loads address them as if they lay decoded and
/// in order from `origin()`, a made-up address with no memory behind it.
class CompressedBlocks : Noncopyable {
 public:
  /// Decodes blocks. Each thread needs its own.
  class Decoder : Noncopyable {
   public:
    virtual ~Decoder() = default;

    /// Decodes block `index` into the `block_bytes()` bytes at `out`. It returns false only if
    /// the codec cannot allocate its own memory.
    [[nodiscard]] virtual bool decode(std::int64_t index, std::byte* out) noexcept = 0;
  };

  /// A block's index, and the range of decoded bytes that it holds, counted from `origin()`.
  struct Extent {
    std::int64_t index = -1;
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  /// The decoded bytes are cut into *spans* of `span_bytes`, and each span into blocks. So the last
  /// block of a span may be part full.
  CompressedBlocks(std::int64_t block_bytes, std::int64_t span_bytes) noexcept
      : block_bytes_(block_bytes), span_bytes_(span_bytes) {}
  virtual ~CompressedBlocks() = default;

  static std::byte* origin() noexcept {
    return reinterpret_cast<std::byte*>(std::uintptr_t{1} << 62U);  // NOLINT(*-int-to-ptr)
  }

  std::int64_t block_bytes() const noexcept { return block_bytes_; }

  /// The block that holds the decoded byte at `offset`.
  Extent holding(std::int64_t offset) const noexcept {
    const std::int64_t per_span = (span_bytes_ + block_bytes_ - 1) / block_bytes_;
    const std::int64_t span = offset / span_bytes_;
    const std::int64_t within = offset % span_bytes_ / block_bytes_;
    const std::int64_t begin = (span * span_bytes_) + (within * block_bytes_);
    return {(span * per_span) + within, begin,
            within + 1 < per_span ? begin + block_bytes_ : (span + 1) * span_bytes_};
  }

  virtual std::unique_ptr<Decoder> decoder() const = 0;

 private:
  std::int64_t block_bytes_;
  std::int64_t span_bytes_;
};

}  // namespace ndfuse::ir
