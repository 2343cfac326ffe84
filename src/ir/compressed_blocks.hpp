#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace ndfuse::ir {

/// Elements that are kept encoded, a block at a time. Loads address them as if they lay in order
/// from `origin()`, where there is no memory.
class CompressedBlocks {
 public:
  /// One thread's means to decode.
  class Decoder {
   public:
    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    /// Writes `block_bytes()`. It fails only if the codec finds no memory of its own.
    [[nodiscard]] virtual bool decode(std::int64_t index, std::byte* out) noexcept = 0;
  };

  /// A block, and the offsets of the bytes that it holds.
  struct Extent {
    std::int64_t index = -1;
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  /// Blocks start afresh at each multiple of `span_bytes`, so the last of a span may be part full.
  CompressedBlocks(std::int64_t block_bytes, std::int64_t span_bytes) noexcept
      : block_bytes_(block_bytes), span_bytes_(span_bytes) {}
  CompressedBlocks(const CompressedBlocks&) = delete;
  CompressedBlocks& operator=(const CompressedBlocks&) = delete;
  virtual ~CompressedBlocks() = default;

  static std::byte* origin() noexcept {
    return reinterpret_cast<std::byte*>(std::uintptr_t{1} << 62U);  // NOLINT(*-int-to-ptr)
  }

  std::int64_t block_bytes() const noexcept { return block_bytes_; }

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
