// Parses rows. A plain number takes a fast path, and any other cell goes to `parse_slowly`.
#include "functions/io/table/piece.hpp"

#include <cmath>

#include "functions/array/common.hpp"
#include "functions/io/table/words.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::io::table {
namespace {

/// The dtype to parse into. float32 is parsed directly, since rounding twice can be wrong.
DType parsed_dtype(DType dtype) {
  if (!is_inexact(dtype)) return dtype == uint64 ? uint64 : int64;
  return real_part(dtype) == float32 ? float32 : float64;
}

/// The least magnitude that rounds to infinity.
double overflow_of(DType dtype) {
  if (!is_half(dtype)) return std::numeric_limits<double>::infinity();
  const FloatInfo info = finfo(dtype);
  return info.max / (1 - (info.eps / 2)) * (1 - (info.eps / 4));
}

template <std::integral T>
bool parse_whole(const Cell& cell, DType dtype, T& value) {
  if (!cell.is_number()) return false;
  if (parse_number(cell.source.begin(), cell.source.end(), '.', value) != cell.source.end()) {
    // Such as 3.0 or 1e3.
    if (std::abs(cell.value) >= 0x1p53 || cell.value != std::floor(cell.value) ||
        (cell.value < 0 && dtype == uint64))
      return false;
    value = static_cast<T>(cell.value);
  }
  return dtype == bool_ ? value == 0 || value == 1 : fits(value, dtype);
}

struct Digits {
  /// The number of digits, where 8 means 8 or more.
  unsigned count;
  std::uint64_t value;
};

/// The leading digits of the 8 bytes at `first`, which are all tested at once as one 64-bit word.
Digits digits_at(const char* first) noexcept {
  const std::uint64_t word = fast_float::read8_to_u64(first) ^ 0x3030303030303030U;
  const unsigned count =
      std::countr_zero(((word + 0x7676767676767676U) | word) & 0x8080808080808080U) / 8;
  const unsigned half_shift = 32 - (4 * count);
  return {count, fast_float::parse_eight_digits_unrolled((word << half_shift << half_shift) |
                                                         0x3030303030303030U)};
}

/// Reads the likes of -12.75 with no branch on the sign or the lengths, where a general parser
/// spends most of its time. The digits and the power of ten are both exact doubles, so their
/// quotient is correctly rounded. Any other number goes to `parse_number`.
template <class T>
const char* parse_short(const Cursor& cursor, char decimal, T& value) noexcept {
  static constexpr std::array<double, 8> tens = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
  static constexpr std::array<double, 2> signs = {1, -1};
  if (std::same_as<T, double> && cursor.end - cursor.at > 20) {
    const int minus = *cursor.at == '-' ? 1 : 0;
    const Digits whole = digits_at(cursor.at + minus);
    const char* stop = cursor.at + minus + whole.count;
    const Digits part = *stop == decimal ? digits_at(++stop) : Digits{0, 0};
    stop += part.count;
    if (whole.count % 8 != 0 && part.count < 8 && cursor.ends_cell(stop)) {
      const double scale = tens[part.count];
      value = ((static_cast<int>(whole.value) * scale) + static_cast<int>(part.value)) /
              (scale * signs[minus]);
      return stop;
    }
  }
  return parse_number(cursor.at, cursor.end, decimal, value);
}

}  // namespace

std::int64_t RowForm::room_for(std::string_view lines) const noexcept {
  // Each cell has a delimiter or a line end, but a blank last one may be left out.
  const std::size_t shortest = std::max<std::size_t>(layout.width - 1, 1);
  const int unended = lines.empty() || ends_line(lines.back()) ? 0 : 1;
  return std::min<std::int64_t>(count_line_ends(lines) + unended, (lines.size() / shortest) + 1);
}

Piece::Piece(std::string_view records, const RowForm& form)
    : form_(form),
      overflow_(overflow_of(form.dtype)),
      text_(records),
      values_(empty({form.room_for(records), form.kept}, {parsed_dtype(form.dtype), Device{}})) {}

void Piece::parse() noexcept {
  if (values_.dtype() == float64) parse_as<double>();
  else if (values_.dtype() == float32) parse_as<float>();
  else if (values_.dtype() == int64) parse_as<std::int64_t>();
  else parse_as<std::uint64_t>();
}

bool Piece::give_up(Problem found, const Place& place) noexcept {
  problem = found;
  fault = place;
  return false;
}

/// Parses any cell, and returns false if there is a problem. `value` is null if the cell is not
/// kept. A comment after the row's last cell is skipped too.
template <class T>
[[gnu::noinline]] bool Piece::parse_slowly(Cursor& cursor, std::size_t column, T* value) noexcept {
  const char* const start = cursor.at;
  std::string_view raw = cursor.take_cell();
  if (cursor.is_in_quotes) return give_up(Problem::open_quote, {start, column, raw});
  const std::size_t filled = form_.layout.width - (form_.layout.ends_blank ? 1 : 0);
  const bool is_spare = column >= filled;
  if (const std::size_t mark = column + 1 >= filled ? raw.find('#') : std::string_view::npos;
      mark != std::string_view::npos) {
    const Cell before = Cell::of(raw.substr(0, mark), form_.notation);
    if (is_spare ? mark == 0 && !is_error_cell(raw)
                 : mark > 0 && is_blank(raw[mark - 1]) && before.kind != Cell::Kind::text) {
      raw = raw.substr(0, mark);
      cursor.take_line();
    }
  }
  if (value == nullptr && !is_spare) return true;
  const Cell cell = Cell::of(raw, form_.notation);
  const Place place = {start, column, cell.source};
  if (is_spare)
    return cell.kind == Cell::Kind::blank ||
           give_up(Problem::wrong_width, {start, column + 1, raw});
  if (cell.kind == Cell::Kind::text) return give_up(Problem::not_a_number, place);
  Place& first = first_of_kind[static_cast<std::size_t>(cell.kind)];
  if (first.at == nullptr) first = place;
  if constexpr (std::integral<T>) {
    return parse_whole(cell, form_.dtype, *value) || give_up(Problem::not_of_the_dtype, place);
  } else {
    *value = static_cast<T>(cell.value);
    if (std::same_as<T, float> && cell.is_number()) {
      parse_number(cell.source.begin(), cell.source.end(),
                   cell.kind >= Cell::Kind::comma_number ? ',' : '.', *value);
    }
    const bool overflows =
        std::abs(*value) >= overflow_ && cell.source.find_first_of("iI") == std::string_view::npos;
    return !overflows || give_up(Problem::not_of_the_dtype, place);
  }
}

template <class T>
[[gnu::flatten]] void Piece::parse_as() noexcept {
  // Locals stay in registers, where members would be stored before each character is read.
  Cursor cursor(text_, form_.layout.delimiter);
  const std::size_t width = form_.layout.width;
  const std::int64_t* const places = form_.places.data();
  const char decimal = form_.layout.decimal;
  const bool needs_check = std::integral<T> && form_.dtype != dtype_of<T>;
  const double overflow = overflow_;
  const Place& first_mark = first_of_kind[static_cast<std::size_t>(
      decimal == '.' ? Cell::Kind::point_number : Cell::Kind::comma_number)];
  T* row = reinterpret_cast<T*>(storage_of(values_).data);

  const std::span<const double> missing = form_.notation.missing_numbers;
  const auto may_be_missing = [&](T value) {
    return std::ranges::any_of(missing, [&](double number) {
      return static_cast<float>(number) == static_cast<float>(value);
    });
  };

  const auto parse_cell = [&](std::size_t column) {
    T* const value = column < width && places[column] >= 0 ? row + places[column] : nullptr;
    if (value != nullptr && !needs_check) {
      const char* const stop = parse_short(cursor, decimal, *value);
      if (stop != cursor.at && cursor.ends_cell(stop) &&
          (std::integral<T> || !(std::fabs(*value) >= overflow)) &&
          (missing.empty() || !may_be_missing(*value)) &&
          (first_mark.at != nullptr || std::find(cursor.at, stop, decimal) == stop)) {
        cursor.at = stop;
        return true;
      }
    }
    Cursor moved = cursor;
    const bool is_good = parse_slowly(moved, column, value);
    cursor.at = moved.at;
    return is_good;
  };

  while (cursor.at != cursor.end) {
    const char* const start = cursor.at;
    if (ends_line(*start)) {
      ++cursor.at;
      continue;
    }
    if (*start < '-' || *start > '9') {
      Cursor moved = cursor;
      // pandas writes "" for a NaN that is alone in its row.
      const bool is_empty = moved.at_empty_row() && (width > 1 || *start != '"');
      if (is_empty || form_.at_comment(moved)) {
        cursor.at = moved.take_line().end();
        continue;
      }
      cursor.skip_padding();
    }
    std::size_t column = 0;
    do {
      if (!parse_cell(column++)) return;
    } while (cursor.next_cell());
    if (column + (form_.layout.ends_blank ? 1 : 0) < width) {
      give_up(Problem::wrong_width, {start, column, {}});
      return;
    }
    row += form_.kept;
    ++count_;
  }
}

}  // namespace ndfuse::io::table
