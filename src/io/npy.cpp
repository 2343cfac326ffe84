#include "io/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "array/state.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"

namespace ndfuse::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::int64_t largest_header = std::int64_t{1} << 20U;

/// NumPy's type code without its byte order, such as "f4". bfloat16 has none.
std::string type_code(DType dtype) {
  constexpr std::string_view letters = "biiiiuuuuf?ffcc";
  return text(letters[index_of(dtype)], itemsize(dtype));
}

struct Header {
  DType dtype = float64;
  bool big_endian = false;
  Order order = Order::c;
  Shape shape;
};

/// Reads the Python dict of a header.
class HeaderParser {
 public:
  HeaderParser(const std::filesystem::path& path, std::string_view source)
      : path_(path), source_(source), rest_(source) {}

  Header parse() {
    std::array<bool, 3> seen = {};
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") seen[0] = parse_descr();
      else if (key == "fortran_order") seen[1] = parse_order();
      else if (key == "shape") seen[2] = parse_shape();
      else fail_format(path_, "the header has the unknown key ", quote(key));
      if (!accept(",") && !rest_.starts_with("}")) refuse("a comma");
    }
    if (std::ranges::count(seen, false) != 0) {
      fail_format(path_, "the header lacks descr, fortran_order or shape: ", quote(source_));
    }
    return header_;
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail_format(path_, "the header is damaged: expected ", expected, " at character ",
                source_.size() - rest_.size(), ", not ", quote(rest_));
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(quote(token));
  }

  std::string_view quoted() {
    const char mark = accept("'") ? '\'' : '"';
    if (mark == '"' && !accept("\"")) refuse("a string");
    const std::size_t end = rest_.find(mark);
    if (end == std::string_view::npos) refuse("the end of a string");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  bool parse_descr() {
    if (accept("[")) fail_format(path_, "it holds a record array; only numbers can be loaded");
    const std::string_view descr = quoted();
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    header_.big_endian = descr.starts_with('>');
    for (std::size_t index = 0; index < dtype_count; ++index) {
      header_.dtype = static_cast<DType>(index);
      if (header_.dtype != bfloat16 && type_code(header_.dtype) == code) return true;
    }
    std::string_view contents = "elements of an unsupported type";
    if (code.starts_with('O')) contents = "pickled objects";
    if (code.starts_with('U') || code.starts_with('S')) contents = "strings";
    fail_format(path_, "it holds ", contents, " (", quote(descr), "), which cannot be loaded");
  }

  bool parse_order() {
    if (accept("True")) header_.order = Order::f;
    else if (!accept("False")) refuse("True or False");
    return true;
  }

  bool parse_shape() {
    header_.shape = {};
    expect("(");
    while (!accept(")")) {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc{}) refuse("a length under 2^63");
      rest_.remove_prefix(end - rest_.data());
      header_.shape.push_back(extent);
      accept("L");  // Python 2 marks long integers.
      if (!accept(",") && !rest_.starts_with(")")) refuse("a comma");
    }
    return true;
  }

  const std::filesystem::path& path_;
  std::string_view source_;
  std::string_view rest_;
  Header header_;
};

Header read_header(InputFile& file) {
  std::array<std::uint8_t, 2> version = {};
  file.read(version.data(), 2, "the version");
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    fail_format(file.path(), ".npy version ", int{version[0]}, '.', int{version[1]},
                " is not 1.0, 2.0 or 3.0");
  }
  std::uint32_t length = 0;
  file.read(&length, version[0] == 1 ? 2 : 4, "the header's length");
  if (length > largest_header) {
    fail_format(file.path(), "the header has ", length, " bytes, over the limit of ",
                largest_header);
  }
  return HeaderParser(file.path(), file.read_text(length, "the header")).parse();
}

}  // namespace

Array read_npy(InputFile& file) {
  const Header header = read_header(file);
  std::int64_t bytes = 0;
  try {
    bytes = checked_size("the header", header.shape, header.dtype) * itemsize(header.dtype);
  } catch (const ShapeError& error) {
    fail_format(file.path(), error.what());
  }
  const std::string what = text(header.dtype, " data of shape ", header.shape);
  file.require(bytes, what);
  Array x = empty(header.shape, {.dtype = header.dtype, .device = Device{}, .order = header.order});
  std::byte* const data = evaluated_data(x);
  file.read(data, bytes, what);
  const std::int64_t word = itemsize(real_part(header.dtype));
  for (std::int64_t at = 0; header.big_endian && at < bytes; at += word) {
    std::reverse(data + at, data + at + word);
  }
  // Kernels rely on a bool being 0 or 1.
  if (header.dtype == bool_)
    std::replace_if(
        data, data + bytes, [](std::byte given) { return given != std::byte{0}; }, std::byte{1});
  return x;
}

void write_npy(const std::filesystem::path& path, const Array& x) {
  if (x.dtype() == bfloat16) {
    fail<DTypeError>("save: .npy has no bfloat16; astype to float32, which keeps every value");
  }
  const bool fortran = !x.is_contiguous(Order::c) && x.is_contiguous(Order::f);
  const auto data = borrow(asarray(x, {.device = Device{}, .order = fortran ? Order::f : Order::c}),
                           Access::read);
  std::string header =
      text("{'descr': '", itemsize(x.dtype()) == 1 ? '|' : '<', type_code(x.dtype()),
           "', 'fortran_order': ", fortran ? "True" : "False", ", 'shape': ", x.shape(), ", }");
  constexpr std::int64_t preamble = npy_signature.size() + 4;
  const std::int64_t length = round_up(preamble + std::ssize(header) + 1, 64) - preamble;
  header.resize(length - 1, ' ');
  header = text(npy_signature, '\1', '\0', static_cast<char>(length % 256),
                static_cast<char>(length / 256), header, '\n');
  OutputFile file(path);
  file.write(header.data(), std::ssize(header));
  file.write(data.get(), x.nbytes());
  file.commit();
}

}  // namespace ndfuse::io
