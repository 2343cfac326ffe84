// Follows NumPy's rules for the number of digits, and for the choice between fixed and scientific
// notation.
#include "functions/array/number_format.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "elementwise/kernel.hpp"

namespace ndfuse {
namespace {

constexpr int shown_decimals = 8;

std::string with_decimals(double value, std::chars_format format, int decimals) {
  std::array<char, 400> buffer{};
  char* const first = buffer.data();
  return {first, std::to_chars(first, first + buffer.size(), value, format, decimals).ptr};
}

/// A finite number, split so that a column can be aligned.
struct Digits {
  std::string whole;
  std::string fraction;
  /// Such as "+05"; empty in fixed notation.
  std::string exponent;

  explicit Digits(const std::string& number) {
    const std::size_t e = std::min(number.find('e'), number.size());
    const std::size_t point = std::min(number.find('.'), e);
    whole = number.substr(0, point);
    if (point < e) fraction = number.substr(point + 1, e - point - 1);
    if (e < number.size()) exponent = number.substr(e + 1);
  }
};

/// The fewest decimals, up to `most`, that read back as `value` in `dtype`.
Digits shortest(double value, DType dtype, std::chars_format format, int most) {
  const Cell wanted = ops::to_cell("print", value, dtype);
  std::string number;
  for (int decimals = 0; decimals <= most; ++decimals) {
    number = with_decimals(value, format, decimals);
    double read = 0;
    std::from_chars(number.data(), number.data() + number.size(), read);
    if (ops::to_cell("print", read, dtype) == wanted) break;
  }
  Digits digits(number);
  digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1);
  return digits;
}

std::string non_finite(double value) {
  if (std::isnan(value)) return "nan";
  return value < 0 ? "-inf" : "inf";
}

void align_right(std::vector<std::string>& words, std::size_t width = 0) {
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
}

/// The magnitude from which fixed notation would show more digits than `dtype` has.
double fixed_limit(DType dtype, double for_float64) {
  if (dtype == float64) return for_float64;
  return dtype == float32 ? 1e6 : 1e3;
}

bool needs_exponents(const std::vector<double>& values, DType dtype) {
  double largest = 0;
  double smallest = std::numeric_limits<double>::infinity();
  for (const double value : values) {
    if (value == 0 || !std::isfinite(value)) continue;
    largest = std::max(largest, std::fabs(value));
    smallest = std::min(smallest, std::fabs(value));
  }
  return largest >= fixed_limit(dtype, 1e8) || smallest < 1e-4 || largest / smallest > 1000;
}

/// `values` in one notation and of one width. With `plus`, each has a sign.
std::vector<std::string> format_floats(const std::vector<double>& values, DType dtype, bool plus) {
  const bool scientific = needs_exponents(values, dtype);
  const auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  std::size_t decimals = 0;
  std::size_t exponent_size = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    const Digits digits = shortest(value, dtype, format, shown_decimals);
    decimals = std::max(decimals, digits.fraction.size());
    exponent_size = std::max(exponent_size, digits.exponent.size());
  }
  std::vector<std::string> words;
  for (const double value : values) {
    std::string word = non_finite(value);
    if (std::isfinite(value) && scientific) {
      Digits digits(with_decimals(value, format, static_cast<int>(decimals)));
      digits.exponent.insert(1, exponent_size - digits.exponent.size(), '0');
      word = text(digits.whole, '.', digits.fraction, 'e', digits.exponent);
    } else if (std::isfinite(value)) {
      Digits digits = shortest(value, dtype, format, shown_decimals);
      digits.fraction.resize(decimals, ' ');
      word = text(digits.whole, '.', digits.fraction);
    }
    words.push_back(plus && word[0] != '-' ? '+' + word : word);
  }
  align_right(words);
  return words;
}

/// One number by itself. `empty_fraction`, such as ".0", follows a whole number in fixed notation.
std::string format_real(double value, DType dtype, std::string_view empty_fraction) {
  if (!std::isfinite(value)) return non_finite(value);
  const bool fixed =
      value == 0 || (std::fabs(value) >= 1e-4 && std::fabs(value) < fixed_limit(dtype, 1e16));
  const Digits digits =
      shortest(value, dtype, fixed ? std::chars_format::fixed : std::chars_format::scientific, 24);
  std::string number = digits.whole;
  if (!digits.fraction.empty()) number += '.' + digits.fraction;
  else if (fixed) number += empty_fraction;
  return fixed ? number : text(number, 'e', digits.exponent);
}

}  // namespace

std::vector<std::string> format_elements(std::span<const Scalar> values, DType dtype) {
  std::vector<std::string> words;
  if (!is_inexact(dtype)) {
    for (const Scalar& value : values) words.push_back(to_string(value));
    align_right(words, dtype == bool_ ? std::string_view("False").size() : 0);
    return words;
  }
  std::vector<double> parts(values.size());
  std::ranges::transform(values, parts.begin(), &Scalar::real);
  words = format_floats(parts, real_part(dtype), false);
  if (!is_complex(dtype)) return words;
  std::ranges::transform(values, parts.begin(), &Scalar::imag);
  std::vector<std::string> imaginary = format_floats(parts, real_part(dtype), true);
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] += imaginary[i].insert(imaginary[i].find_last_not_of(' ') + 1, "j");
  }
  return words;
}

std::string format_scalar(const Scalar& value, DType dtype) {
  if (!is_inexact(dtype)) return to_string(value);
  if (!is_complex(dtype)) return format_real(value.real(), dtype, ".0");
  std::string imaginary = format_real(value.imag(), real_part(dtype), "") + 'j';
  if (value.real() == 0 && !std::signbit(value.real())) return imaginary;
  return text('(', format_real(value.real(), real_part(dtype), ""), imaginary[0] == '-' ? "" : "+",
              imaginary, ')');
}

}  // namespace ndfuse
