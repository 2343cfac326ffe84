// Reads a .b2nd file as a compressed array. Chunks that passes can decode are kept as they are. Any
// others are decoded by Blosc2, a part at a time, and compressed again in ndfuse's geometry.
#include "functions/array/common.hpp"
#include "functions/compression/encode.hpp"
#include "functions/io/b2nd.hpp"
#include "functions/io/b2nd_frame.hpp"
#include "functions/io/elements.hpp"
#include "functions/io/json.hpp"
#include "functions/io/progress.hpp"
#include "functions/io/type_codes.hpp"
#include "ir/compressed_blocks.hpp"

namespace ndfuse::io {
namespace {

using namespace b2nd;
using compression::Contents;
using nlohmann::json;

/// Each thread of a pass decodes whole blocks, so a file with larger ones is compressed again.
constexpr std::int64_t largest_block = std::int64_t{4} << 20U;

/// Whether `box` is inside `outer`. False if `outer` has no axes, as before the first is decoded.
bool lies_within(const Box& box, const Box& outer) {
  for (std::size_t axis = 0; axis < outer.start.size(); ++axis) {
    const std::int64_t start = box.start[axis] - outer.start[axis];
    if (start < 0 || start + box.shape[axis] > outer.shape[axis]) return false;
  }
  return !outer.start.empty();
}

class Reader {
 public:
  explicit Reader(InputFile& file) : file_(file), array_(nullptr, b2nd_free) {
    const Stage stage(0, 0, 1);
    constexpr std::int64_t length_offset = 16;
    const bool has_signature = starts_as_b2nd(file);
    file.pass_over(length_offset, "the header");
    if (!has_signature) file.fail("it does not start as a Blosc2 frame does");
    const auto length = file.read_number<std::int64_t>(std::endian::big, "the header");
    file.require(std::max<std::int64_t>(length, 0) - file.position(), "the frame");
    // All that is not chunks is metadata, which Blosc2 reads whole and then copies.
    constexpr std::int64_t chunk_bytes_offset = 39;
    file.pass_over(chunk_bytes_offset - file.position(), "the header");
    const auto chunk_bytes = file.read_number<std::int64_t>(std::endian::big, "the header");
    if (chunk_bytes < 0 || chunk_bytes > length) file.fail("its header is damaged");
    memory_.add(2 * (length - chunk_bytes));
    compression::start_blosc();
    Frame frame(blosc2_schunk_open(file.name().c_str()), blosc2_schunk_free);
    if (!frame) file.fail("its header or index is damaged");
    // Blosc2 would look for other codecs and filters among the plug-ins of a Python installation.
    const auto is_built_in = [](std::uint8_t filter) { return filter < BLOSC_LAST_FILTER; };
    if (frame->compcode >= BLOSC_LAST_CODEC || !std::ranges::all_of(frame->filters, is_built_in))
      file.refuse("it needs one of Blosc2's plug-ins");
    // These marks mean that python-blosc2 computes the chunks only when they are read. Until then
    // they hold zeros.
    for (const char* mark :
         {"LazyArray", "b2o", "proxy-source", "remote-store", "b2remote_store"}) {
      if (blosc2_meta_exists(frame.get(), mark) < 0) continue;
      file.refuse("it holds an expression or a proxy of python-blosc2, and not the values; ",
                  "there, save blosc2.asarray(x[:])");
    }
    // The index of the chunks is expanded, and each gets a buffer.
    memory_.add(std::clamp<std::int64_t>(frame->nchunks, 0, INT32_MAX) *
                (8 + (3 * sizeof(Buffer))));
    b2nd_array_t* array = nullptr;
    if (b2nd_from_schunk(frame.get(), &array) < 0) file.fail("it does not describe an array");
    array_.reset(array);
    std::ignore = frame.release();
  }

  Array read() {
    Elements form = parse_type_code(file_, array_->dtype != nullptr ? array_->dtype : "");
    Contents contents = {.geometry = {}, .dtype = form.dtype};
    compression::Geometry& geometry = contents.geometry;
    for (int axis = 0; axis < array_->ndim; ++axis) {
      geometry.shape.push_back(array_->shape[axis]);
      geometry.block.push_back(array_->blockshape[axis]);
      geometry.chunk.push_back(array_->chunkshape[axis]);
    }
    form.shape = geometry.shape;
    const bool is_empty = bytes_of(file_, form) == 0;
    if (!is_empty) check_sizes(geometry, form.dtype);
    if (frame().compcode == BLOSC_LZ4 || frame().compcode == BLOSC_LZ4HC)
      contents.options.codec = Codec::lz4;
    read_note(contents);
    bytes_of(file_, {contents.dtype, form.shape});
    if (!is_empty && can_keep(geometry, form)) return kept(std::move(contents));
    if (!is_empty && contents.options.lossy != Lossy::none)
      file_.fail("its chunks are not those that its note is about");
    geometry = compression::Geometry::of(form.shape, contents.dtype);
    // Blosc2 decodes into a chunk of its own, which is counted here.
    const Buffer theirs(this_context(), is_empty ? 0 : frame().chunksize);
    Box band;
    Array held;
    contents.chunks = encode(contents, [&](Box box) -> Array {
      Stage::reach(box.start.empty() ? 0 : box.start[0], box.start.empty() ? 1 : form.shape[0]);
      if (!lies_within(box, band)) {
        held = {};
        band = band_from(box);
        held = decoded(band, contents.dtype, form.byte_order);
      }
      for (std::size_t axis = 0; axis < box.start.size(); ++axis)
        box.start[axis] -= band.start[axis];
      return part_of(held, box);
    });
    return array_of(std::move(contents));
  }

 private:
  blosc2_schunk& frame() const noexcept { return *array_->sc; }

  void check_sizes(const compression::Geometry& geometry, DType dtype) const {
    double chunk_bytes = itemsize(dtype);
    for (std::size_t axis = 0; axis < geometry.shape.size(); ++axis) {
      if (geometry.block[axis] < 1 || geometry.chunk[axis] < geometry.block[axis])
        file_.fail("chunks of shape ", geometry.chunk, " cannot have blocks of ", geometry.block);
      chunk_bytes *= round_up(geometry.chunk[axis], geometry.block[axis]);
    }
    if (frame().typesize != itemsize(dtype) || frame().chunksize != chunk_bytes ||
        frame().nchunks != geometry.chunks().count()) {
      file_.fail("its ", frame().nchunks, " chunks of ", frame().chunksize, " bytes do not make ",
                 dtype, " of shape ", geometry.shape);
    }
  }

  /// Applies ndfuse's note, if there is one: the true dtype, and a lossy array's error and ranges.
  void read_note(Contents& contents) const {
    constexpr std::int64_t bytes_per_block = 64;
    const int index = blosc2_vlmeta_exists(&frame(), note_name);
    if (index < 0) return;
    const compression::Geometry& geometry = contents.geometry;
    const std::int64_t blocks =
        product(geometry.shape) == 0 ? 0 : frame().nchunks * geometry.blocks_per_chunk();
    const blosc2_metalayer& packed = *frame().vlmetalayers[index];
    std::int32_t size = 0;
    std::uint8_t* bytes = nullptr;
    if (packed.content_len < BLOSC_EXTENDED_HEADER_LENGTH ||
        blosc2_cbuffer_sizes(packed.content, &size, nullptr, nullptr) < 0 || size < string_prefix ||
        size / bytes_per_block > blocks + 16)
      file_.fail("its note is damaged");
    const Reservation expanded(size);
    if (blosc2_vlmeta_get(&frame(), note_name, &bytes, &size) < 0)
      file_.fail("its note is damaged");
    const Malloced owner(bytes, std::free);
    const std::string_view source(reinterpret_cast<const char*>(bytes), size);
    const DType stored = contents.dtype;
    with_json(file_, "its note", source.substr(string_prefix), [&](const json& note) {
      if (note.at("version") != note_version) file_.refuse("it needs a newer ndfuse");
      contents.dtype =
          blaming(file_.name(), [&] { return parse_dtype(note.at("dtype").get<std::string>()); });
      if (contents.dtype == bfloat16 && stored == uint16) return;
      if ((contents.dtype != float32 && contents.dtype != float64) ||
          (stored != float16 && stored != int8))
        file_.fail("its note has ", contents.dtype, " kept as ", stored);
      contents.options.lossy = stored == int8 ? Lossy::int8 : Lossy::float16;
      note.at("max_error").get_to(contents.chunks.max_error);
      note.at("ranges").get_to(contents.chunks.ranges);
    });
    if (std::ssize(contents.chunks.ranges) != (stored == int8 ? blocks : 0))
      file_.fail("its note does not have a range for each block");
  }

  /// Whether passes can read the file's chunks as they are.
  bool can_keep(const compression::Geometry& geometry, const Elements& form) const {
    return geometry.is_sequential() && form.byte_order == std::endian::native &&
           product(geometry.block) * itemsize(form.dtype) <= largest_block &&
           (frame().compcode == BLOSC_ZSTD || frame().compcode == BLOSC_LZ4) &&
           frame().use_dict == 0 && std::ranges::count(frame().filters, BLOSC_DELTA) == 0;
  }

  /// The array of the file's own chunks. Each block is decoded once now as a check, since a pass
  /// has no way to report a damaged one.
  Array kept(Contents contents) const {
    const std::int64_t count = frame().nchunks;
    Malloced owner(nullptr, std::free);
    for (std::int64_t index = 0; index < count; ++index) {
      Stage::reach(index, 2 * count);
      const std::span<const std::byte> chunk = read_chunk(frame(), index, owner);
      if (chunk.empty()) file_.fail("chunk ", index, " is damaged");
      std::ranges::copy(
          chunk, contents.chunks.buffers.emplace_back(*contents.chunks.payer, chunk.size()).data());
    }
    const std::int64_t blocks = Boxes(contents.geometry.shape, contents.geometry.block).count();
    Array x = array_of(std::move(contents));
    const auto decoder = storage_of(x).blocks->decoder();
    const Buffer block(this_context(), storage_of(x).blocks->block_bytes());
    for (std::int64_t index = 0; index < blocks; ++index) {
      Stage::reach(blocks + index, 2 * blocks);
      if (!decoder->decode(index, block.data())) file_.fail("block ", index, " is damaged");
    }
    return x;
  }

  /// The *band* to decode for `box`: the box and what follows it in C order, to the end of the
  /// file's blocks that it cuts through. Decoding boxes one by one would decode a block that is a
  /// column once for each of them.
  Box band_from(Box box) const {
    bool is_inside_block = false;
    for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
      if (is_inside_block) box.start[axis] = 0;
      const std::int64_t chunk = array_->chunkshape[axis];
      const std::int64_t block = array_->blockshape[axis];
      const std::int64_t last = box.start[axis] + box.shape[axis] - 1;
      const std::int64_t block_end =
          last - (last % chunk) + std::min(round_up((last % chunk) + 1, block), chunk);
      const std::int64_t length = array_->shape[axis];
      box.shape[axis] = (is_inside_block ? length : std::min(block_end, length)) - box.start[axis];
      is_inside_block = is_inside_block || std::min(block, length) > 1;
    }
    return box;
  }

  Array decoded(const Box& box, DType dtype, std::endian order) const {
    Array part = empty(box.shape, {dtype, Device{}});
    Dims stop = box.start;
    for (std::size_t axis = 0; axis < stop.size(); ++axis) stop[axis] += box.shape[axis];
    if (b2nd_get_slice_cbuffer(array_.get(), box.start.data(), stop.data(), evaluated_data(part),
                               box.shape.data(), part.nbytes()) < 0)
      file_.fail("the chunks from element ", box.start, " are damaged");
    make_native(part, order);
    return part;
  }

  InputFile& file_;
  Reservation memory_;
  std::unique_ptr<b2nd_array_t, int (*)(b2nd_array_t*)> array_;
};

}  // namespace

Array read_b2nd(InputFile& file) { return Reader(file).read(); }

}  // namespace ndfuse::io
