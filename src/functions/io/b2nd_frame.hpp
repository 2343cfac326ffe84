// What the reader and writer of .b2nd files share. Such a file is a Blosc2 *frame*: a header,
// chunks and their index. What a frame cannot say, such as bfloat16 or a lossy dtype, is JSON in a
// *note*: a variable-length metalayer named "ndfuse".
#pragma once

#include <b2nd.h>

#include <memory>
#include <span>

namespace ndfuse::io::b2nd {

using Frame = std::unique_ptr<blosc2_schunk, int (*)(blosc2_schunk*)>;
using Malloced = std::unique_ptr<std::uint8_t, void (*)(void*)>;

inline constexpr const char* note_name = "ndfuse";
inline constexpr int note_version = 1;
/// Notes are MessagePack, in which a string starts with this byte and a four-byte length.
inline constexpr char string_mark = '\xdb';
inline constexpr std::int32_t string_prefix = 5;

/// The compressed bytes of a chunk, or none if it cannot be read. `owner` keeps them alive.
inline std::span<const std::byte> read_chunk(blosc2_schunk& frame, std::int64_t index,
                                             Malloced& owner) {
  std::uint8_t* bytes = nullptr;
  bool is_owned = false;
  const int size = blosc2_schunk_get_chunk(&frame, index, &bytes, &is_owned);
  if (size < BLOSC_EXTENDED_HEADER_LENGTH) return {};
  owner.reset(is_owned ? bytes : nullptr);
  return std::as_bytes(std::span(bytes, size));
}

}  // namespace ndfuse::io::b2nd
