// What ND4J's binary formats are made of. A *record* is one of its buffers, written big-endian: an
// allocation mode, a count, a type's name and then the elements. A *shapeInfo* is the list of words
// that gives an array's shape, strides and type.
#pragma once

#include <span>

#include "functions/io/elements.hpp"
#include "ndfuse/shape_info.hpp"

namespace ndfuse::io::nd4j {

struct Type {
  std::string_view name;
  /// None for strings and for compressed data.
  std::optional<DType> dtype;
};

/// ND4J's types, in the order of their ordinals from 1.0.0-beta4 on.
inline constexpr std::array<Type, 15> types = {{
    {"DOUBLE", float64},
    {"FLOAT", float32},
    {"HALF", float16},
    {"LONG", int64},
    {"INT", int32},
    {"SHORT", int16},
    {"UBYTE", uint8},
    {"BYTE", int8},
    {"BOOL", bool_},
    {"UTF8", none},
    {"COMPRESSED", none},
    {"BFLOAT16", bfloat16},
    {"UINT16", uint16},
    {"UINT32", uint32},
    {"UINT64", uint64},
}};

/// The allocation mode that current releases write.
inline constexpr std::string_view current_mode = "MIXED_DATA_TYPES";

/// The dtype of ND4J's type of this name. Throws unless that type is numeric.
DType dtype_named(const Input& input, std::string_view name);
std::string_view type_name(const Input& input, std::int64_t ordinal);

/// Reads what Java's `writeUTF` writes: a 16-bit length, and then the bytes.
std::string read_string(Input& input, std::string_view what);

/// Whether a record starts at `bytes`.
bool starts_record(std::string_view bytes);

struct Record {
  std::string mode;
  std::int64_t count = 0;
  std::string type;
};

/// Reads a record's header, and leaves `input` at its elements.
Record read_record(Input& input);
/// Reads a whole record, and returns its elements, expanded if they are compressed.
Array read_buffer(Input& input);

/// The header of compressed elements.
struct Compressed {
  std::string codec;
  std::int64_t packed_bytes = 0;
  std::int64_t original_bytes = 0;
  std::int64_t count = 0;
  /// The dtype before compression. Older releases do not record it.
  std::optional<DType> dtype = none;
};

Array read_compressed(Input& input, const Compressed& form);

/// `ShapeInfo::unpack`, with the input's name and offset in its errors.
ShapeInfo unpacked(const Input& input, std::span<const std::int64_t> words, OptionTable table);
/// The array that `info` makes of `buffer`. Throws if its strides reach outside.
Array arranged(const Input& input, const ShapeInfo& info, const Array& buffer);

/// Reads the elements that follow the header `record`.
inline Array read_body(Input& input, const Record& record) {
  return read_elements(
      input, {dtype_named(input, record.type), {record.count}, Order::c, std::endian::big});
}

}  // namespace ndfuse::io::nd4j
