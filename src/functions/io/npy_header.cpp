// Parses the header of a .npy file, which is a Python dict, by recursive descent. Its "descr" is a
// type code, a list of a record's fields, or a pair of one of those and a shape.
#include "functions/io/npy_header.hpp"

#include <charconv>

#include "core/layout.hpp"
#include "functions/io/type_codes.hpp"

namespace ndfuse::io {
namespace {

constexpr std::int64_t largest_npy_header = std::int64_t{1} << 20U;
constexpr int deepest_record = 16;

void append_utf8(std::string& out, std::uint32_t point) {
  constexpr std::array<unsigned, 4> leads = {0, 0xc0, 0xe0, 0xf0};
  int more = std::ranges::count_if(std::array{0x80U, 0x800U, 0x10000U},
                                   [&](std::uint32_t least) { return point >= least; });
  out += static_cast<char>(leads[more] | (point >> (6 * more)));
  while (more-- > 0) out += static_cast<char>(0x80U | ((point >> (6 * more)) & 0x3fU));
}

class HeaderParser {
 public:
  HeaderParser(const Input& input, std::string_view source, bool is_latin1, NpyHeader& header)
      : input_(input), source_(source), rest_(source), is_latin1_(is_latin1), header_(header) {}

  void parse() {
    std::array<bool, 3> seen = {};
    expect("{");
    each_until("}", [&] {
      constexpr std::array<std::string_view, 3> keys = {"descr", "fortran_order", "shape"};
      const std::string key = quoted();
      const auto index = std::ranges::find(keys, key) - keys.begin();
      if (index == 3) fail_format(input_.name(), "the header has the unknown key ", quote(key));
      if (std::exchange(seen[index], true))
        fail_format(input_.name(), "the header has the key ", quote(key), " twice");
      expect(":");
      if (index == 0) header_.itemsize = parse_descr("", 0, 0);
      else if (index == 1) parse_order();
      else header_.shape = parse_shape();
    });
    if (std::ranges::count(seen, false) != 0) {
      fail_format(input_.name(),
                  "the header lacks descr, fortran_order or shape: ", quote(source_));
    }
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail_format(input_.name(), "the header is damaged: expected ", expected, ", not ", quote(rest_),
                ", before offset ", input_.position());
  }

  bool sees(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!sees(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(quote(token));
  }

  template <class ParseItem>
  void each_until(std::string_view end, const ParseItem& parse_item) {
    while (!accept(end)) {
      parse_item();
      if (!accept(",") && !sees(end)) refuse("a comma");
    }
  }

  /// The character that the text after a backslash stands for.
  std::uint32_t escaped() {
    constexpr std::string_view letters = "xuUnrt\\'\"";
    const std::size_t which = rest_.empty() ? std::string_view::npos : letters.find(rest_[0]);
    if (which == std::string_view::npos) refuse("an escape");
    rest_.remove_prefix(1);
    if (which > 2) return "\n\r\t\\'\""[which - 3];
    const std::string_view digits = rest_.substr(0, 2U << which);
    std::uint32_t point = 0;
    if (std::from_chars(digits.begin(), digits.end(), point, 16).ptr != digits.end() ||
        point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
      refuse("a character's number");
    rest_.remove_prefix(digits.size());
    return point;
  }

  std::string quoted() {
    accept("u");  // Python 2 marks Unicode strings.
    const char mark = accept("'") ? '\'' : '"';
    if (mark == '"' && !accept("\"")) refuse("a string");
    std::string word;
    for (;;) {
      if (rest_.empty()) refuse("the end of a string");
      const char c = std::exchange(rest_, rest_.substr(1))[0];
      if (c == mark) return word;
      if (c == '\\') append_utf8(word, escaped());
      else if (is_latin1_) append_utf8(word, static_cast<unsigned char>(c));
      else word += c;
    }
  }

  void parse_order() {
    if (accept("True")) header_.order = Order::f;
    else if (!accept("False")) refuse("True or False");
  }

  /// A number stands for a shape of one axis.
  Shape parse_shape() {
    Shape shape;
    const auto parse_length = [&] {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), extent);
      if (error != std::errc{}) refuse("a length under 2^63");
      rest_.remove_prefix(end - rest_.begin());
      if (shape.size() == max_rank) refuse("no more than 32 axes");
      shape.push_back(extent);
      accept("L");  // Python 2 marks long integers.
    };
    if (accept("(")) each_until(")", parse_length);
    else parse_length();
    return shape;
  }

  /// Repeats the fields from `first` on, which together take `bytes`, over `shape`. Returns the
  /// bytes that they then take.
  std::int64_t repeat(std::size_t first, std::int64_t bytes, const Shape& shape) {
    const std::int64_t count = bytes_of(input_, {uint8, shape});
    const std::int64_t total = bytes_of(input_, {uint8, {count, bytes}});
    for (NpyField& field : std::span(header_.fields).subspan(first)) {
      if (shape.size() + field.shape.size() > max_rank) refuse("no more than 32 axes");
      Shape whole = shape;
      Strides strides = dense_strides(shape);
      for (std::int64_t& stride : strides) stride *= total == 0 ? 0 : bytes;
      for (const std::int64_t extent : field.shape) whole.push_back(extent);
      for (const std::int64_t stride : field.strides) strides.push_back(stride);
      field.shape = whole;
      field.strides = strides;
    }
    return total;
  }

  /// Calls `parse_one(offset)` for each field of a record, up to the token `end`. Each call returns
  /// its field's size, and this returns the total.
  template <class ParseOne>
  std::int64_t parse_record(std::string_view end, const ParseOne& parse_one) {
    constexpr std::int64_t largest_record = std::int64_t{1} << 40U;
    std::int64_t size = 0;
    each_until(end, [&] {
      const std::int64_t bytes = parse_one(size);
      if (bytes > largest_record - size) refuse("a record under 2^40 bytes");
      size += bytes;
    });
    return size;
  }

  static std::string joined(const std::string& outer, std::string_view name) {
    return outer.empty() ? text(name) : text(outer, '/', name);
  }

  /// Parses a quoted type code, such as "<f8" or "(2,3)f4", and returns its size. Several, as in
  /// "f8,i4", are a record of fields f0, f1 and so on.
  std::int64_t parse_codes(const std::string& name, std::int64_t offset) {
    const std::string codes = text(quoted(), ')');
    const std::string_view after = std::exchange(rest_, codes);
    const bool is_record = [&] {
      int depth = 0;
      return std::ranges::any_of(codes, [&](char c) {
        depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
        return c == ',' && depth == 0;
      });
    }();
    header_.has_records = header_.has_records || is_record;
    int count = 0;
    const std::int64_t size = parse_record(")", [&](std::int64_t at) {
      std::string code(rest_.substr(0, rest_.find_first_of("<>|=") == 0 ? 1 : 0));
      rest_.remove_prefix(code.size());
      const Shape shape = rest_.find_first_of("(0123456789") == 0 ? parse_shape() : Shape{};
      const std::size_t end = std::min(rest_.find_first_of(",)"), rest_.size());
      code += trimmed(std::exchange(rest_, rest_.substr(end)).substr(0, end));
      const TypeCode type = TypeCode::parse(code);
      // An unknown type or an object has no known size, so no other field could be located.
      if (type.kind == '\0' || type.kind == 'O') input_.refuse(refusal_of(code));
      header_.memory.add((3 * sizeof(NpyField)) + name.size() + code.size());
      header_.fields.push_back(
          {is_record ? joined(name, text('f', count++)) : name, code, offset + at});
      return repeat(header_.fields.size() - 1, type.itemsize, shape);
    });
    if (codes.size() == 1 || !rest_.empty()) refuse("a type code");
    rest_ = after;
    return size;
  }

  /// Parses a descr, perhaps a shape, and the bracket that closes them. Returns their size.
  std::int64_t parse_shaped(const std::string& name, std::int64_t offset, int depth) {
    const std::size_t first = header_.fields.size();
    std::int64_t size = parse_descr(name, offset, depth + 1);
    if (accept(",") && !sees(")")) size = repeat(first, size, parse_shape());
    accept(",");
    expect(")");
    return size;
  }

  /// Parses a descr that lies at `offset` in the record, adds its fields, and returns its size.
  std::int64_t parse_descr(const std::string& name, std::int64_t offset, int depth) {
    if (depth > deepest_record) refuse(text("records nested no deeper than ", deepest_record));
    if (accept("(")) return parse_shaped(name, offset, depth);
    if (!accept("[")) return parse_codes(name, offset);
    header_.has_records = true;
    int count = 0;
    return parse_record("]", [&](std::int64_t at) {
      expect("(");
      const bool has_title = accept("(");
      std::string own = quoted();
      if (has_title) {
        expect(",");
        own = quoted();
        expect(")");
      }
      expect(",");
      const std::size_t first = header_.fields.size();
      const std::int64_t size =
          parse_shaped(joined(name, own.empty() ? text('f', count) : own), offset + at, depth);
      // Raw bytes with no name are padding.
      if (own.empty() && header_.fields.size() == first + 1 &&
          TypeCode::parse(header_.fields.back().code).kind == 'V')
        header_.fields.pop_back();
      else ++count;
      return size;
    });
  }

  const Input& input_;
  std::string_view source_;
  std::string_view rest_;
  bool is_latin1_;
  NpyHeader& header_;
};

}  // namespace

NpyHeader::NpyHeader(Input& input) {
  if (input.read_text(npy_signature.size(), "the signature") != npy_signature)
    fail_format(input.name(), "it does not start as a .npy file does, at offset 0");
  std::array<std::uint8_t, 2> version = {};
  input.read(version.data(), 2, "the version");
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    input.fail(".npy version ", int{version[0]}, '.', int{version[1]}, " is not 1.0, 2.0 or 3.0");
  std::uint32_t length = 0;
  input.read(&length, version[0] == 1 ? 2 : 4, "the header's length");
  if (length > largest_npy_header)
    input.fail("the header has ", length, " bytes, over the limit of ", largest_npy_header);
  input.require(length, "the header");
  // The text, and the strings that are made from it.
  const Reservation source(4 * std::int64_t{length});
  HeaderParser(input, input.read_text(length, "the header"), version[0] < 3, *this).parse();
}

}  // namespace ndfuse::io
