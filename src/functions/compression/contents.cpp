// A compressed array's storage. Passes and gathers decode its blocks through `CompressedBlocks`.
#include "functions/compression/contents.hpp"

#include <blosc2.h>

#include <algorithm>

#include "devices/backends.hpp"
#include "ir/compressed_blocks.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse::compression {
namespace {

class BlockDecoder final : public ir::CompressedBlocks::Decoder {
 public:
  explicit BlockDecoder(const Contents& contents)
      : contents_(contents),
        size_(product(contents.geometry.block)),
        stored_bytes_(size_ * itemsize(contents.stored_dtype())),
        per_chunk_(contents.geometry.blocks_per_chunk()),
        span_(contents.geometry.chunk_span()),
        stored_(contents.options.lossy == Lossy::none ? 0 : stored_bytes_),
        context_(blosc2_create_dctx(BLOSC2_DPARAMS_DEFAULTS), blosc2_free_ctx) {
    if (!context_) throw std::bad_alloc();
  }

  bool decode(std::int64_t index, std::byte* out) noexcept override {
    // Chunks start afresh every `span_` blocks, so the last chunk of a span may be part full.
    const std::int64_t chunk =
        (index / span_ * ceil_div(span_, per_chunk_)) + (index % span_ / per_chunk_);
    const std::int64_t block = index % span_ % per_chunk_;
    const Buffer& source = contents_.chunks.buffers[chunk];
    if (blosc2_getitem_ctx(context_.get(), source.data(), source.bytes(), block * size_, size_,
                           stored_.empty() ? out : stored_.data(), stored_bytes_) != stored_bytes_)
      return false;
    if (contents_.options.lossy == Lossy::int8) {
      const Range& range = contents_.chunks.ranges[(chunk * per_chunk_) + block];
      contents_.dtype == float32 ? look_up<float>(range, out) : look_up<double>(range, out);
    } else if (contents_.options.lossy == Lossy::float16) {
      devices::cpu_backend().kernels->cast(contents_.dtype, float16)(out, stored_.data(), nullptr,
                                                                     nullptr, size_);
    } else if (contents_.dtype == bool_) {
      // A file may have other bytes than the 0 and 1 that kernels rely on.
      for (std::byte& byte : std::span(out, size_)) byte = std::min(byte, std::byte{1});
    }
    return true;
  }

 private:
  /// Turns the levels in `stored_` into values, through a table of all 256.
  template <class T>
  void look_up(const Range& range, std::byte* out) const noexcept {
    std::array<T, 256> values = {};
    for (int byte = 0; byte < 256; ++byte)
      values[byte] = static_cast<T>(value_of_level(static_cast<std::int8_t>(byte), range));
    std::ranges::transform(stored_, reinterpret_cast<T*>(out),
                           [&](std::byte level) { return values[std::to_integer<int>(level)]; });
  }

  const Contents& contents_;
  std::int64_t size_;
  std::int64_t stored_bytes_;
  std::int64_t per_chunk_;
  std::int64_t span_;
  /// A lossy block after Blosc2 has decoded it, and before it is widened to the array's dtype.
  std::vector<std::byte, Budgeted<std::byte>> stored_;
  std::unique_ptr<blosc2_context, void (*)(blosc2_context*)> context_;
};

class ChunkedBlocks final : public ir::CompressedBlocks {
 public:
  explicit ChunkedBlocks(Contents own)
      : CompressedBlocks(product(own.geometry.block) * itemsize(own.dtype),
                         own.geometry.block_span() * itemsize(own.dtype)),
        contents(std::move(own)) {}

  std::unique_ptr<Decoder> decoder() const override {
    return std::make_unique<BlockDecoder>(contents);
  }

  const Contents contents;
};

}  // namespace

double value_of_level(int level, const Range& range) noexcept {
  if (level < -top_level) return std::numeric_limits<double>::quiet_NaN();
  return std::lerp(range[0], range[1], (level + top_level) / (2.0 * top_level));
}

Array array_of(Contents contents) {
  const Shape shape = contents.geometry.shape;
  const DType dtype = contents.dtype;
  std::int64_t bytes = 0;
  for (const Buffer& chunk : contents.chunks.buffers) bytes += chunk.bytes();
  return make_array(
      graph::adopt(std::make_shared<ChunkedBlocks>(std::move(contents)), dtype, bytes),
      {shape, dense_strides(shape)}, true);
}

const Contents* contents_of(const Array& x) noexcept {
  const auto* const blocks = dynamic_cast<const ChunkedBlocks*>(storage_of(x).blocks.get());
  return blocks != nullptr ? &blocks->contents : nullptr;
}

void start_blosc() { [[maybe_unused]] static const bool started = (blosc2_init(), true); }

}  // namespace ndfuse::compression
