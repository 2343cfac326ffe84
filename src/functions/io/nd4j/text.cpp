// Reads the text of `Nd4j.writeTxt`, which is nearly JSON: a shape, and then the elements in nested
// brackets.
#include <fast_float/fast_float.h>

#include "functions/array/common.hpp"
#include "functions/io/line_reader.hpp"
#include "functions/io/nd4j/nd4j.hpp"

namespace ndfuse::io::nd4j {
namespace {

/// The file as tokens: punctuation marks, and the words between them.
class Tokens {
 public:
  explicit Tokens(const std::filesystem::path& path) : path_(path), lines_(path) { advance(); }

  /// Empty at the end of the file.
  std::string_view current() const noexcept { return current_; }

  void advance() {
    constexpr std::string_view separators = " \t{}[],:\"";
    while ((rest_ = trimmed(rest_)).empty()) {
      const std::optional<std::string_view> line = lines_.next();
      current_ = {};
      if (!line) return;
      rest_ = *line;
    }
    current_ = rest_.substr(0, std::max<std::size_t>(rest_.find_first_of(separators), 1));
    rest_.remove_prefix(current_.size());
  }

  bool accept(std::string_view token) {
    if (current_ != token) return false;
    advance();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(quote(token));
  }

  /// Skips past a key and its colon, which older releases put inside the key's quotes.
  void find_key(std::string_view key) {
    while (!accept(key)) {
      if (current_.empty()) refuse(quote(key));
      advance();
    }
    while (accept("\"") || accept(":")) {
    }
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    fail_format(path_, "line ", lines_.line_number(), " has ",
                current_.empty() ? "the end of the file" : quote(current_), " in place of ",
                expected);
  }

 private:
  const std::filesystem::path& path_;
  LineReader lines_;
  std::string_view rest_;
  std::string_view current_;
};

template <class T>
bool parse(std::string_view word, T& number) {
  const auto parsed = fast_float::from_chars(word.begin(), word.end(), number);
  return parsed.ptr == word.end() && parsed.ec == std::errc{};
}

/// Collects the elements, and infers their dtype. The file names none, but writes floats other than
/// 0 with an exponent. So plain whole numbers are int64, unless all are 0.
class Values {
 public:
  void read(Tokens& tokens) {
    const std::string_view word = tokens.current();
    const bool is_bool = word == "true" || word == "false";
    if (reals_.empty()) are_bools_ = is_bool;
    std::int64_t whole = word == "true" ? 1 : 0;
    double real = word.starts_with('-') ? -infinity : infinity;
    if (is_bool != are_bools_ || !(is_bool || parse(word, real) || word == "\u221e" ||
                                   word == "-\u221e" || word == "\ufffd"))
      tokens.refuse(are_bools_ ? "true or false" : "a number");
    are_whole_ = are_whole_ && (is_bool || parse(word, whole));
    are_zeros_ = are_zeros_ && real == 0;
    reals_.push_back(word == "\ufffd" ? not_a_number : real);
    if (are_whole_) wholes_.push_back(whole);
    tokens.advance();
  }

  Array array(const Shape& shape) const {
    if (!are_whole_ || are_zeros_)
      return detail::copy_in(reals_.data(), float64, shape, {.device = Device{}});
    return detail::copy_in(wholes_.data(), int64, shape,
                           {.dtype = are_bools_ ? bool_ : int64, .device = Device{}});
  }

 private:
  std::vector<double, Budgeted<double>> reals_;
  std::vector<std::int64_t, Budgeted<std::int64_t>> wholes_;
  bool are_bools_ = false;
  bool are_whole_ = true;
  bool are_zeros_ = true;
};

/// With `is_open`, the brackets before the first element have been passed.
void read_axis(Tokens& tokens, const Shape& shape, std::size_t axis, bool is_open, Values& values) {
  if (axis == shape.size()) return values.read(tokens);
  if (!is_open) tokens.expect("[");
  for (std::int64_t i = 0; i < shape[axis]; ++i) {
    if (i > 0) tokens.expect(",");
    read_axis(tokens, shape, axis + 1, is_open && i == 0, values);
  }
  tokens.expect("]");
}

/// Older releases print a row, a column or one element with fewer brackets than it has axes.
void read_nested(Tokens& tokens, const Shape& shape, Values& values) {
  std::size_t depth = 0;
  while (depth < shape.size() && tokens.accept("[")) ++depth;
  Shape printed = shape;
  if (depth < shape.size()) printed = select(shape, long_axes(shape, axis_range(0, shape.size())));
  if (depth == 1 && printed.empty()) printed = {1};
  if (depth != printed.size()) tokens.refuse(text("the brackets of shape ", shape));
  read_axis(tokens, printed, 0, true, values);
}

}  // namespace

bool starts_as_text(Input& input) {
  const std::string_view start = input.peek(32);
  const std::size_t key = start.find("\"filefrom");
  return key != std::string_view::npos && start.find('{') < key;
}

Array read_text(const std::filesystem::path& path) {
  Tokens tokens(path);
  tokens.find_key("shape");
  tokens.expect("[");
  Shape shape;
  while (!tokens.accept("]")) {
    std::int64_t extent = 0;
    if (!shape.empty()) tokens.expect(",");
    if (!parse(tokens.current(), extent) || shape.size() == max_rank)
      tokens.refuse("one of up to 32 lengths");
    shape.push_back(extent);
    tokens.advance();
  }
  const std::int64_t size =
      blaming(path, [&] { return checked_size("the shape", shape, float64); });
  tokens.find_key("data");
  Values values;
  const bool is_empty = size == 0 || (shape.empty() && tokens.current() == "[");
  if (is_empty) {
    if (shape.empty()) shape = {0};
    tokens.expect("[");
    tokens.expect("]");
  } else {
    read_nested(tokens, shape, values);
  }
  tokens.expect("}");
  if (!tokens.current().empty()) tokens.refuse("the end of the file");
  return values.array(shape);
}

}  // namespace ndfuse::io::nd4j
