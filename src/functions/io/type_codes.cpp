// Reduces each of NumPy's spellings of a type to a kind and a size.
#include "functions/io/type_codes.hpp"

#include <charconv>

#include "core/dtype.hpp"

namespace ndfuse::io {
namespace {

/// NumPy's letter for each dtype, in the order of `DType`. The ? is for bfloat16, which has none.
constexpr std::string_view kinds = "biiiiuuuuf?ffcc";

/// Each code, and then its other spellings, with C's types as they are on 64-bit Linux.
constexpr std::array<std::string_view, 21> spellings = {
    "b1 ? bool bool_ bool8",
    "i1 b int8 byte",
    "i2 h int16 short",
    "i4 i int32 intc",
    "i8 l q n p int64 int int_ intp long longlong",
    "u1 B uint8 ubyte",
    "u2 H uint16 ushort",
    "u4 I uint32 uintc",
    "u8 L Q N P uint64 uint uintp ulong ulonglong",
    "f2 e float16 half",
    "f4 f float32 single",
    "f8 d float64 double float float_",
    "f16 g float128 longdouble",
    "c8 F complex64 csingle",
    "c16 D complex128 cdouble complex complex_",
    "c32 G complex256 clongdouble",
    "M8 M datetime64",
    "m8 m timedelta64",
    "O8 O object object_",
    "S0 S bytes bytes_",
    "U0 U str str_ unicode",
};

std::string_view usual_spelling(std::string_view code) {
  const std::string word = text(' ', code, ' ');
  for (const std::string_view line : spellings) {
    if (code.find(' ') == std::string_view::npos && text(line, ' ').find(word) != std::string::npos)
      return line.substr(0, line.find(' '));
  }
  return code;
}

}  // namespace

std::string type_code(DType dtype) {
  return text(itemsize(dtype) == 1 ? '|' : '<', kinds[index_of(dtype)], itemsize(dtype));
}

TypeCode TypeCode::parse(std::string_view code) {
  const std::endian order = code.starts_with('>') ? std::endian::big : std::endian::little;
  code.remove_prefix(code.find_first_of("<>|=") == 0 ? 1 : 0);
  // A date's unit is in brackets.
  const std::string_view bare = usual_spelling(code.substr(0, code.find('[')));
  std::uint32_t size = 0;
  if (bare.find_first_of("biufcmMOSaUV") != 0) return {};
  const auto [end, error] = std::from_chars(bare.begin() + 1, bare.end(), size);
  if (error != std::errc{} || end != bare.end()) return {};
  return {bare[0], std::int64_t{size} * (bare[0] == 'U' ? 4 : 1), order};
}

std::optional<DType> TypeCode::dtype() const {
  for (std::size_t index = 0; index < dtype_count; ++index) {
    const auto known = static_cast<DType>(index);
    if (kinds[index] == kind && ndfuse::itemsize(known) == itemsize) return known;
  }
  return none;
}

std::string refusal_of(std::string_view code) {
  const TypeCode type = TypeCode::parse(code);
  const auto holds = [&](std::string_view what, std::string_view numpy_dtype = {}) {
    return text("it holds ", what, " (", quote(code), "), which cannot be loaded",
                numpy_dtype.empty() ? "" : text("; in NumPy, save its astype(", numpy_dtype, ')'));
  };
  if (code.starts_with('[')) return holds("records");
  if (type.kind == 'M') return holds("dates", "'int64'");
  if (type.kind == 'm') return holds("durations", "'int64'");
  if (type.kind == 'f' && type.itemsize > 8) return holds("long doubles", "'float64'");
  if (type.kind == 'c' && type.itemsize > 16) return holds("complex long doubles", "'complex128'");
  if (type.kind == 'O') return holds("pickled objects");
  if (type.kind == 'S' || type.kind == 'a' || type.kind == 'U') return holds("strings");
  return holds(type.kind == 'V' ? "raw bytes" : "elements of an unknown type");
}

Elements parse_type_code(const Input& input, std::string_view code) {
  const TypeCode type = TypeCode::parse(code);
  const std::optional<DType> dtype = type.dtype();
  if (!dtype) input.refuse(refusal_of(code));
  return {.dtype = *dtype, .byte_order = type.byte_order};
}

}  // namespace ndfuse::io
