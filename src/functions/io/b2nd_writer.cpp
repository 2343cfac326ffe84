// Writes a compressed array's chunks unchanged into a Blosc2 frame, and reads them back to check.
#include "functions/array/common.hpp"
#include "functions/compression/encode.hpp"
#include "functions/io/b2nd.hpp"
#include "functions/io/b2nd_frame.hpp"
#include "functions/io/elements.hpp"
#include "functions/io/json.hpp"
#include "functions/io/progress.hpp"
#include "functions/io/type_codes.hpp"

namespace ndfuse::io {
namespace {

using namespace b2nd;
using compression::Contents;
using nlohmann::json;

/// Adds the "b2nd" metalayer, which gives the shapes and the dtype.
bool add_description(blosc2_schunk& frame, const Contents& contents) {
  const compression::Geometry& geometry = contents.geometry;
  const std::vector<std::int32_t> chunk(geometry.chunk.begin(), geometry.chunk.end());
  const std::vector<std::int32_t> block(geometry.block.begin(), geometry.block.end());
  const std::string code = type_code(contents.dtype == bfloat16 ? uint16 : contents.stored_dtype());
  std::uint8_t* bytes = nullptr;
  const int size = b2nd_serialize_meta(geometry.shape.size(), geometry.shape.data(), chunk.data(),
                                       block.data(), code.c_str(), DTYPE_NUMPY_FORMAT, &bytes);
  const Malloced owner(bytes, std::free);
  return size >= 0 && blosc2_meta_add(&frame, "b2nd", bytes, size) >= 0;
}

bool add_note(blosc2_schunk& frame, const Contents& contents) {
  if (contents.dtype != bfloat16 && contents.options.lossy == Lossy::none) return true;
  const std::string source = json{
      {"version", note_version},
      {"dtype", to_string(contents.dtype)},
      {"max_error", contents.chunks.max_error},
      {"ranges",
       contents.chunks.ranges}}.dump();
  const auto length = std::bit_cast<std::array<char, 4>>(__builtin_bswap32(source.size()));
  std::string note = text(string_mark, std::string_view(length.data(), length.size()), source);
  return blosc2_vlmeta_add(&frame, note_name, reinterpret_cast<std::uint8_t*>(note.data()),
                           note.size(), nullptr) >= 0;
}

/// Blosc2 creates a frame only where there is no file. So a frame with no chunks is made in memory
/// and written out, for Blosc2 to open and append to.
bool start_frame(const Replacement& file, const Contents& contents) {
  blosc2_cparams parameters = parameters_of(contents);
  blosc2_storage storage = {true, nullptr, &parameters, nullptr, nullptr};
  const Frame frame(blosc2_schunk_new(&storage), blosc2_schunk_free);
  if (!frame || !add_description(*frame, contents)) return false;
  std::uint8_t* bytes = nullptr;
  bool is_owned = false;
  const std::int64_t size = blosc2_schunk_to_buffer(frame.get(), &bytes, &is_owned);
  const Malloced owner(is_owned ? bytes : nullptr, std::free);
  return size > 0 && write(file.descriptor(), bytes, size) == size;
}

bool write_frame(const Replacement& file, const Contents& contents) {
  if (!start_frame(file, contents)) return false;
  const Frame frame(blosc2_schunk_open(file.temporary().c_str()), blosc2_schunk_free);
  if (!frame) return false;
  for (const Buffer& chunk : contents.chunks.buffers) {
    Stage::reach(frame->nchunks, std::ssize(contents.chunks.buffers));
    if (blosc2_schunk_append_chunk(frame.get(), reinterpret_cast<std::uint8_t*>(chunk.data()),
                                   true) < 0)
      return false;
  }
  return add_note(*frame, contents);
}

/// Whether the file has all the chunks. Blosc2 does not notice a write that fails only on closing.
bool reads_back(const std::filesystem::path& path, const Contents& contents) {
  const Frame frame(blosc2_schunk_open(path.c_str()), blosc2_schunk_free);
  if (!frame || frame->nchunks != std::ssize(contents.chunks.buffers) ||
      blosc2_schunk_frame_len(frame.get()) != InputFile(path).left())
    return false;
  Malloced owner(nullptr, std::free);
  for (std::int64_t index = 0; index < frame->nchunks; ++index) {
    const Buffer& chunk = contents.chunks.buffers[index];
    // A chunk of one special value, such as zero, is only marked in the index, and has no bytes.
    if (chunk.bytes() > BLOSC_EXTENDED_HEADER_LENGTH &&
        !std::ranges::equal(read_chunk(*frame, index, owner),
                            std::span(chunk.data(), chunk.bytes())))
      return false;
  }
  return true;
}

}  // namespace

void write_b2nd(const std::filesystem::path& path, const Array& x) {
  if (x.ndim() > B2ND_MAX_DIM)
    fail<ShapeError>("save: a .b2nd file has up to ", int{B2ND_MAX_DIM}, " axes, not ", x.ndim());
  const Contents* const own = compression::contents_of(x);
  const bool is_whole = own != nullptr && own->geometry.shape == x.shape() && x.is_contiguous();
  // A part of a lossy array is compressed without loss, so that it is not rounded a second time.
  const Array whole =
      is_whole ? x : compress(x, {own != nullptr ? own->options.codec : Codec::zstd});
  const Contents& contents = *compression::contents_of(whole);
  Replacement file(path);
  errno = 0;
  if (!write_frame(file, contents) || !reads_back(file.temporary(), contents))
    fail_io("write", path, errno != 0 ? errno : EIO);
  file.commit();
}

}  // namespace ndfuse::io
