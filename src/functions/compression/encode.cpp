// Compresses chunks in rounds. The calling thread fills a `Lane` for each chunk of a round, a
// `Team` compresses them, and the calling thread collects them in order.
#include "functions/compression/encode.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/interruption.hpp"
#include "core/team.hpp"
#include "devices/backends.hpp"
#include "functions/array/common.hpp"

namespace ndfuse::compression {
namespace {

/// What one thread needs to compress a chunk. `compress` may not throw, so `add_to` does for it.
class Lane {
 public:
  explicit Lane(const Contents& form)
      : form_(form),
        size_(product(form.geometry.chunk)),
        is_lossy_(form.options.lossy != Lossy::none),
        given_(empty(form.geometry.chunk, {is_lossy_ ? float64 : form.dtype, Device{}})),
        stored_(is_lossy_ ? empty({size_}, {form.stored_dtype(), Device{}}) : given_),
        packed_(this_context(), stored_.nbytes() + BLOSC2_MAX_OVERHEAD),
        ranges_(form.options.lossy == Lossy::int8 ? form.geometry.blocks_per_chunk() : 0),
        context_(blosc2_create_cctx(parameters_of(form)), blosc2_free_ctx) {
    if (!context_) throw std::bad_alloc();
    // Blosc lets the environment override its parameters, and decoding relies on these.
    const blosc2_cparams wanted = parameters_of(form);
    blosc2_cparams used = {};
    blosc2_ctx_get_cparams(context_.get(), &used);
    if (used.typesize != wanted.typesize || used.blocksize != wanted.blocksize ||
        std::ranges::count(used.filters, BLOSC_DELTA) != 0)
      fail<ArgumentError>("compress: unset BLOSC_DELTA, BLOSC_TYPESIZE and BLOSC_BLOCKSIZE");
  }

  void fill(const Array& part) const {
    // A chunk at the array's edge is padded. Lossy padding is NaN, which widens no block's range.
    if (part.shape() != given_.shape()) given_.assign(is_lossy_ ? not_a_number : 0.0);
    part_of(given_, {Dims::filled(part.shape().size(), 0), part.shape()})
        .assign(on_device(part, {}));
  }

  void compress() noexcept {
    if (form_.options.lossy == Lossy::float16) round_to_half();
    for (std::size_t block = 0; block < ranges_.size(); ++block) round_to_levels(block);
    packed_bytes_ = blosc2_compress_ctx(context_.get(), storage_of(stored_).data, stored_.nbytes(),
                                        packed_.data(), packed_.bytes());
  }

  void add_to(Chunks& chunks) const {
    if (std::isinf(max_error_)) fail_to_hold(form_.options.lossy);
    if (packed_bytes_ <= 0) throw std::bad_alloc();
    std::memcpy(chunks.buffers.emplace_back(*chunks.payer, packed_bytes_).data(), packed_.data(),
                packed_bytes_);
    chunks.ranges.insert(chunks.ranges.end(), ranges_.begin(), ranges_.end());
    chunks.max_error = std::max(chunks.max_error, max_error_);
  }

 private:
  const double* given() const noexcept {
    return reinterpret_cast<const double*>(storage_of(given_).data);
  }

  /// Updates the greatest error. The NaN error of a NaN or infinity that was kept is ignored.
  void note(double given, double kept) noexcept {
    max_error_ = std::max(max_error_, std::abs(kept - given));
  }

  void round_to_half() noexcept {
    auto* const halves = reinterpret_cast<Float16*>(storage_of(stored_).data);
    devices::cpu_backend().kernels->cast(float16, float64)(halves, given(), nullptr, nullptr,
                                                           size_);
    for (std::int64_t i = 0; i < size_; ++i) note(given()[i], static_cast<float>(halves[i]));
  }

  void round_to_levels(std::size_t block) noexcept {
    const std::size_t count = size_ / ranges_.size();
    const std::span values(given() + (block * count), count);
    auto* level = reinterpret_cast<std::int8_t*>(storage_of(stored_).data) + (block * count);
    Range range = {infinity, -infinity};
    for (const double value : values)
      range = {std::min(range[0], value), std::max(range[1], value)};
    if (range[0] > range[1]) range = {0, 0};
    if (std::isinf(range[0]) || std::isinf(range[1])) {
      max_error_ = infinity;
      return;
    }
    ranges_[block] = range;
    // Halving keeps the widest range finite.
    const double scale = std::isinf(range[1] - range[0]) ? 0.5 : 1;
    const double width = (range[1] * scale) - (range[0] * scale);
    for (const double value : values) {
      const double part = width > 0 ? ((value * scale) - (range[0] * scale)) / width : 0;
      *level = std::isnan(value) ? -top_level - 1 : std::lrint(part * 2 * top_level) - top_level;
      const double kept = value_of_level(*level++, range);
      note(value, form_.dtype == float32 ? static_cast<float>(kept) : kept);
    }
  }

  const Contents& form_;
  std::int64_t size_;
  bool is_lossy_;
  /// The chunk in its three states: as given, rounded to the stored dtype, and compressed.
  Array given_;
  Array stored_;
  Buffer packed_;
  std::vector<Range> ranges_;
  std::unique_ptr<blosc2_context, void (*)(blosc2_context*)> context_;
  int packed_bytes_ = 0;
  double max_error_ = 0;
};

}  // namespace

void fail_to_hold(Lossy lossy) {
  fail<ArgumentError>("compress: ", to_string(lossy), " cannot hold ",
                      lossy == Lossy::int8 ? "an infinity" : "a number past 65504");
}

blosc2_cparams parameters_of(const Contents& form) {
  start_blosc();
  blosc2_cparams parameters = BLOSC2_CPARAMS_DEFAULTS;
  parameters.compcode = form.options.codec == Codec::zstd ? BLOSC_ZSTD : BLOSC_LZ4;
  parameters.clevel = form.options.level;
  parameters.typesize = itemsize(form.stored_dtype());
  parameters.blocksize = product(form.geometry.block) * parameters.typesize;
  return parameters;
}

Chunks encode(const Contents& form, const Source& source) {
  constexpr int cost = 64;
  // More lanes would take too much memory, for a budget that is tight enough to need compression.
  constexpr std::int64_t most_lanes = 8;
  const Boxes boxes = form.geometry.chunks();
  const std::int64_t wanted =
      threads_wanted({product(form.geometry.shape), cost, 1}, this_context());
  std::vector<Lane> lanes;
  while (std::ssize(lanes) < std::min({wanted, most_lanes, boxes.count()}))
    lanes.emplace_back(form);
  Chunks chunks = {.payer = form.chunks.payer};
  Interruption interruption(this_context());
  for (std::int64_t first = 0; first < boxes.count(); first += std::ssize(lanes)) {
    if (interruption.poll()) interruption.throw_if_stopped();
    const int count = std::min(std::ssize(lanes), boxes.count() - first);
    for (int lane = 0; lane < count; ++lane) lanes[lane].fill(source(boxes[first + lane]));
    Team({}, count).share(count, 1,
                          [&](std::int64_t lane, std::int64_t /*end*/) { lanes[lane].compress(); });
    for (int lane = 0; lane < count; ++lane) lanes[lane].add_to(chunks);
  }
  return chunks;
}

}  // namespace ndfuse::compression
