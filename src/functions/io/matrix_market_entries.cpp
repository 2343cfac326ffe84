// The file is read in blocks of whole lines, and each is cut into pieces that threads parse.
#include "functions/io/matrix_market_entries.hpp"

#include <fast_float/fast_float.h>

#include "functions/array/common.hpp"
#include "functions/io/errors.hpp"
#include "functions/io/parallel.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::io {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 22U;
constexpr std::size_t piece_of_text_bytes = std::size_t{1} << 18U;

struct Cursor {
  const char* next;
  const char* end;

  void skip_blanks() noexcept {
    while (next != end && is_blank(*next)) ++next;
  }

  /// If only blanks or a comment are left on the line, moves to the next line and returns true.
  bool skip_line_end() noexcept {
    skip_blanks();
    if (next != end && *next == '%') next = std::find_if(next, end, ends_line);
    if (next == end) return true;
    if (!ends_line(*next)) return false;
    ++next;
    return true;
  }

  template <class T>
  bool read(T& number) noexcept {
    skip_blanks();
    if (end - next > 1 && *next == '+' && next[1] != '-') ++next;
    const char* const start = next;
    auto parsed = fast_float::from_chars(start, end, number);
    if constexpr (std::floating_point<T>) {
      // Fortran writes the exponent of a double with a D.
      if (parsed.ptr != end && (*parsed.ptr == 'D' || *parsed.ptr == 'd'))
        parsed = read_fortran(start, end, number);
    }
    next = parsed.ptr;
    const bool fits = parsed.ec == std::errc{} || std::floating_point<T>;
    return fits && next != start && (next == end || is_blank(*next) || ends_line(*next));
  }

  /// Most indices are a few digits, which a plain loop reads faster than `read` does.
  bool read_index(std::int64_t& index) noexcept {
    skip_blanks();
    const char* const last = next + std::min<std::int64_t>(end - next, 18);
    const char* at = next;
    for (index = 0; at != last && *at >= '0' && *at <= '9'; ++at)
      index = (index * 10) + (*at - '0');
    if (at == last || (*at != ' ' && *at != '\n') || at == next) return read(index);
    next = at;
    return true;
  }

  bool read_value(DType dtype, std::byte* values, std::int64_t index) noexcept {
    if (dtype == int64) return read(reinterpret_cast<std::int64_t*>(values)[index]);
    if (dtype == uint64) return read(reinterpret_cast<std::uint64_t*>(values)[index]);
    const std::int64_t parts = dtype == float64 ? 1 : 2;
    for (std::int64_t i = index * parts; i < (index + 1) * parts; ++i) {
      if (!read(reinterpret_cast<double*>(values)[i])) return false;
    }
    return true;
  }

  [[gnu::noinline]] static fast_float::from_chars_result read_fortran(const char* start,
                                                                      const char* stop,
                                                                      double& number) noexcept {
    return fast_float::from_chars(start, stop, number, fast_float::chars_format::fortran);
  }
};

/// Some whole lines that one thread parses, and room for an entry from each. The alignment keeps
/// threads' pieces off each other's cache lines.
class alignas(128) Piece {
 public:
  Piece(std::string_view lines, const EntryForm& form) : form_(form), text_(lines) {
    const std::int64_t room = count_line_ends(lines) + 1;
    const bool is_narrow = form.bounds && std::max((*form.bounds)[0], (*form.bounds)[1]) <=
                                              std::numeric_limits<std::int32_t>::max();
    indices_ = empty({2, form.bounds ? room : 0}, {is_narrow ? int32 : int64, Device{}});
    values_ = empty({form.dtype ? room : 0}, {form.dtype, Device{}});
    index_data_ = evaluated_data(indices_);
    value_data_ = evaluated_data(values_);
  }

  void parse() noexcept {
    indices_.dtype() == int32 ? parse_as<std::int32_t>() : parse_as<std::int64_t>();
  }

  Entries entries() const {
    const Slice used = slice(0, count_);
    return {indices_(0, used), indices_(1, used), values_(used), count_};
  }

  /// If there is a `problem`, it is with the line that starts at `line`.
  const char* problem = nullptr;
  const char* line = nullptr;

 private:
  template <class Index>
  [[gnu::flatten]] void parse_as() noexcept {
    // Locals stay in registers, where members would be stored before each character is read.
    Cursor at = {text_.begin(), text_.end()};
    auto* const rows = reinterpret_cast<Index*>(index_data_);
    auto* const cols = rows + indices_.shape()[1];
    const bool has_indices = form_.bounds.has_value();
    const Shape bounds = form_.bounds.value_or(Shape{0, 0});
    const std::optional<DType> dtype = form_.dtype;
    std::int64_t count = 0;
    const auto parse_entry = [&]() -> const char* {
      if (has_indices) {
        std::int64_t row = 0;
        std::int64_t col = 0;
        if (!at.read_index(row) || !at.read_index(col))
          return "does not start with two whole numbers, its row and column";
        if (row < 1 || row > bounds[0] || col < 1 || col > bounds[1])
          return "is outside the matrix, whose rows and columns count from 1";
        rows[count] = static_cast<Index>(row - 1);
        cols[count] = static_cast<Index>(col - 1);
      }
      if (dtype && !at.read_value(*dtype, value_data_, count))
        return "does not have a value of the field that the first line names";
      ++count;
      return at.skip_line_end() ? nullptr : "has more than the first line says that it should";
    };
    while (at.next != at.end && problem == nullptr) {
      line = at.next;
      if (!at.skip_line_end()) problem = parse_entry();
    }
    count_ = count;
  }

  const EntryForm& form_;
  std::string_view text_;
  Array indices_;
  Array values_;
  std::byte* index_data_;
  std::byte* value_data_;
  std::int64_t count_ = 0;
};

}  // namespace

Entries read_entries(const std::filesystem::path& path, LineReader& lines, const EntryForm& form) {
  std::array<std::vector<Array>, 3> columns;
  std::int64_t count = 0;
  for (bool is_last = false; !is_last;) {
    const std::int64_t lines_before = lines.line_number();
    const std::string_view block = lines.next_block(block_bytes);
    is_last = block.empty();
    std::vector<Piece> pieces;
    for (const char* start = block.begin(); pieces.empty() || start != block.end();) {
      const std::size_t length = std::min<std::size_t>(piece_of_text_bytes, block.end() - start);
      const char* const end = std::find_if(start + length, block.end(), ends_line);
      pieces.emplace_back(std::string_view(std::exchange(start, end), end), form);
    }
    parse_all(pieces, std::ssize(block));
    for (const Piece& piece : pieces) {
      if (piece.problem != nullptr) {
        fail_format(path, "line ", lines_before + count_line_ends({block.begin(), piece.line}) + 1,
                    ", ", quote({piece.line, std::find_if(piece.line, block.end(), ends_line)}),
                    ", ", piece.problem);
      }
      const Entries part = piece.entries();
      columns[0].push_back(part.row);
      columns[1].push_back(part.col);
      columns[2].push_back(part.values);
      count += part.count;
    }
  }
  const auto whole = [](std::vector<Array>& parts) { return concat(std::exchange(parts, {})); };
  return {whole(columns[0]), whole(columns[1]), whole(columns[2]), count};
}

}  // namespace ndfuse::io
