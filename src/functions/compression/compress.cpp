// The public functions of compression. `compress` passes a whole array to `encode`, and a
// `Compressor` passes it the rows as they arrive.
#include "core/turn_lock.hpp"
#include "functions/array/common.hpp"
#include "functions/compression/encode.hpp"

namespace ndfuse {
namespace {

using compression::Chunks;
using compression::Contents;
using compression::Geometry;

void check(const CompressOptions& options) {
  if (options.codec > Codec::lz4 || options.lossy > Lossy::int8)
    fail<ArgumentError>("compress: there is no such codec or lossy form");
  if (options.level < 1 || options.level > 9)
    fail<ArgumentError>("compress: the level is from 1 to 9, not ", options.level);
}

/// Checks the options, and returns `Contents` that have no chunks yet.
Contents form_of(const Shape& shape, DType dtype, const CompressOptions& options) {
  check(options);
  if (options.lossy != Lossy::none && dtype != float32 && dtype != float64)
    fail<DTypeError>("compress: only float32 and float64 have lossy forms, not ", dtype);
  return {Geometry::of(shape, dtype), dtype, options};
}

/// Compresses `x` with the block shape, chunk shape, options and payer of `like`.
Chunks chunks_of(const Array& x, const Contents& like) {
  const Contents form = {{x.shape(), like.geometry.block, like.geometry.chunk},
                         like.dtype,
                         like.options,
                         {.payer = like.chunks.payer}};
  return encode(form, [&](const Box& box) { return part_of(x, box); });
}

/// Moves the chunks of `parts` to the end of `all`. If it throws, nothing has changed.
void join(Chunks& all, std::span<Chunks> parts) {
  const auto make_room = [&](auto member) {
    std::size_t size = (all.*member).size();
    for (const Chunks& part : parts) size += (part.*member).size();
    if (size > (all.*member).capacity()) (all.*member).reserve(size + (size / 2));
  };
  make_room(&Chunks::buffers);
  make_room(&Chunks::ranges);
  for (Chunks& part : parts) {
    std::ranges::move(part.buffers, std::back_inserter(all.buffers));
    std::ranges::copy(part.ranges, std::back_inserter(all.ranges));
    all.max_error = std::max(all.max_error, part.max_error);
  }
}

}  // namespace

/// What a `Compressor` has been given so far. Rows wait in a buffer until they fill a chunk.
class detail::CompressorState {
 public:
  CompressorState(const Array& first, const CompressOptions& options)
      : done_(form_of(with_rows(first.shape(), endless), first.dtype(), options)),
        waiting_(empty(with_rows(first.shape(), 0), {first.dtype(), Device{}})) {
    done_.geometry.shape[0] = 0;
  }

  void append(const Array& x) {
    Shape& shape = done_.geometry.shape;
    if (x.dtype() != done_.dtype)
      fail<DTypeError>("append: the pieces are ", done_.dtype, ", and this one ", x.dtype());
    if (with_rows(x.shape(), shape[0]) != shape)
      fail<ShapeError>("append: shape ", x.shape(), " does not go on from shape ", shape);
    checked_size("append", with_rows(shape, shape[0] + x.shape(0)), x.dtype());
    // The first `head` rows of `x` join the `held` ones that wait. Whole chunks of `unit` rows
    // follow, and the last `tail` rows wait in a new buffer, so that a failure loses no rows.
    const std::int64_t unit = done_.geometry.chunk[0];
    const std::int64_t held = shape[0] % unit;
    const std::int64_t head = held == 0 ? 0 : std::min(unit - held, x.shape(0));
    const std::int64_t tail = (x.shape(0) - head) % unit;
    std::vector<Chunks> made;
    if (head > 0) set_aside(x(slice(0, head)), waiting_(slice(held, held + head)));
    if (held + head == unit) made.push_back(chunks_of(waiting_, done_));
    made.push_back(chunks_of(x(slice(head, x.shape(0) - tail)), done_));
    const Array waiting =
        tail > 0 ? empty_on(waiting_, with_rows(shape, unit), x.dtype()) : waiting_;
    if (tail > 0) set_aside(x(slice(-tail, none)), waiting(slice(0, tail)));
    join(done_.chunks, made);
    waiting_ = waiting;
    shape[0] += x.shape(0);
  }

  Array finish() {
    const std::int64_t rows = done_.geometry.shape[0];
    const Array rest = waiting_(slice(0, rows % done_.geometry.chunk[0]));
    if (rest.shape(0) == rows) return compress(rest, done_.options);
    Chunks last = chunks_of(rest, done_);
    join(done_.chunks, std::span(&last, 1));
    return array_of(std::move(done_));
  }

 private:
  /// Stands for the number of rows, which is not known when the chunks' shape is chosen.
  static constexpr std::int64_t endless = std::int64_t{1} << 40U;

  static Shape with_rows(Shape shape, std::int64_t rows) {
    shape[0] = rows;
    return shape;
  }

  /// Copies rows to the waiting buffer. A value that the lossy dtype cannot hold is refused now,
  /// since its `append` could not be taken back later.
  void set_aside(const Array& rows, const Array& place) const {
    const Lossy lossy = done_.options.lossy;
    if (lossy == Lossy::int8 && any(isinf(rows))) compression::fail_to_hold(lossy);
    if (lossy == Lossy::float16 && any(isinf(as_dtype(rows, float16)) & isfinite(rows)))
      compression::fail_to_hold(lossy);
    place.assign(on_device(rows, {}));
  }

  /// The chunks made so far. Its shape counts the waiting rows too.
  Contents done_;
  Array waiting_;
};

std::string to_string(Codec codec) { return codec == Codec::zstd ? "zstd" : "lz4"; }

std::string to_string(Lossy lossy) {
  if (lossy == Lossy::none) return "none";
  return lossy == Lossy::float16 ? "float16" : "int8";
}

Array compress(const Array& x, const CompressOptions& options) {
  const ApiCall call("compress", x);
  require_untraced("compress", x);
  Contents contents = form_of(x.shape(), x.dtype(), options);
  contents.chunks = chunks_of(x, contents);
  return array_of(std::move(contents));
}

namespace {

/// Drops the state and throws, if a `fork` caught another thread using it.
void require_whole(std::string_view op, const TurnLock::Turn& turn,
                   std::unique_ptr<detail::CompressorState>& state) {
  if (!turn.needs_repair()) return;
  // The state may be half changed, so even destroying it is unsafe.
  [[maybe_unused]] const auto* const abandoned = state.release();
  turn.mark_repaired();
  fail<ArgumentError>(op, ": another thread was using this compressor when the process forked, ",
                      "so in this process it starts afresh");
}

}  // namespace

Compressor::Compressor(const CompressOptions& options)
    : options_(options), lock_(std::make_shared<TurnLock>()) {
  check(options);
}

// A move shares the lock, so that the moved-from compressor can still be used.
Compressor::Compressor(Compressor&& other) noexcept { *this = std::move(other); }

Compressor& Compressor::operator=(Compressor&& other) noexcept {
  options_ = other.options_;
  state_ = std::move(other.state_);
  lock_ = other.lock_;
  return *this;
}

Compressor::~Compressor() = default;

void Compressor::append(const Array& x) {
  const ApiCall call("append", x);
  require_untraced("append", x);
  if (x.ndim() == 0) fail<ShapeError>("append: a piece needs an axis to be joined along");
  const TurnLock::Turn turn(*lock_, "append");
  require_whole("append", turn, state_);
  if (state_) return state_->append(x);
  auto state = std::make_unique<detail::CompressorState>(x, options_);
  state->append(x);
  state_ = std::move(state);
}

Array Compressor::finish() {
  const ApiCall call("finish");
  const TurnLock::Turn turn(*lock_, "finish");
  require_whole("finish", turn, state_);
  if (!state_) fail<ArgumentError>("finish: nothing has been appended");
  Array whole = state_->finish();
  state_.reset();
  return whole;
}

CompressionInfo compression_info(const Array& x) {
  const Contents* const contents = compression::contents_of(x);
  if (contents == nullptr) fail<ArgumentError>("compression_info: the array is not compressed");
  CompressionInfo info = {contents->options.codec, contents->options.lossy, 0,
                          contents->chunks.max_error};
  for (const Buffer& chunk : contents->chunks.buffers) info.compressed_bytes += chunk.bytes();
  return info;
}

}  // namespace ndfuse
