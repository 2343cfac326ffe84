#pragma once

#include <b2nd.h>

#include <memory>
#include <span>

// Blosc2's frames. What they cannot say, such as a lossy form, is JSON in the note named "ndfuse".
namespace ndfuse::io::b2nd {

using Frame = std::unique_ptr<blosc2_schunk, int (*)(blosc2_schunk*)>;
using Malloced = std::unique_ptr<std::uint8_t, void (*)(void*)>;

inline constexpr const char* note_name = "ndfuse";
inline constexpr int note_version = 1;
/// Notes are MessagePack, in which a string has this byte and four of its length before it.
inline constexpr char string_mark = '\xdb';
inline constexpr std::int32_t string_prefix = 5;

/// Nothing if the chunk cannot be read.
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
