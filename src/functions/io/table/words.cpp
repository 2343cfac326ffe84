// The lists of units, and the rules for words and for spreadsheets' errors.
#include "functions/io/table/words.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ndfuse::io::table {
namespace {

bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }
bool is_lower_case(char c) noexcept { return c >= 'a' && c <= 'z'; }

/// In UTF-8, the characters that start with the bytes C2 and E2 are signs, such as dashes.
bool starts_letter(unsigned char c) noexcept {
  return is_lower_case(static_cast<char>(c | 0x20U)) || (c > 0xc2 && c != 0xe2);
}

/// Whether `word` is in `list`, which has a space on each side of every word.
bool has(std::string_view list, std::string_view word) {
  return !word.empty() && list.find(text(' ', word, ' ')) != std::string_view::npos;
}

/// Like `has`, but in any letter case, and singular or plural.
bool has_name(std::string_view list, std::string_view word) {
  const std::string name = lower_case(word);
  return has(list, name) || (name.ends_with('s') && has(list, name.substr(0, name.size() - 1)));
}

/// The first unit of a compound one, such as "kg" in "[kg/m^3]".
std::string_view first_factor(std::string_view unit) {
  unit.remove_prefix(std::min(unit.find_first_not_of("([ "), unit.size()));
  return unit.substr(0, unit.find_first_of(")] /^*"));
}

}  // namespace

bool has_letter(std::string_view cell) noexcept { return std::ranges::any_of(cell, starts_letter); }

bool is_word(std::string_view cell) noexcept {
  const bool is_bound = cell.find_first_of("<>") == 0 && !cell.ends_with('>');
  return !is_bound && !is_error_cell(cell) &&
         has_letter({cell.begin(), std::ranges::find_if(cell, is_digit)});
}

bool may_be_error_cell(std::string_view cell) noexcept {
  if (cell.size() < 3 || cell[0] != '#' || cell.find(' ') != std::string_view::npos) return false;
  return cell.find_first_not_of('#') == std::string_view::npos ||
         (cell[1] >= 'A' && cell[1] <= 'Z') || static_cast<unsigned char>(cell[1]) >= 0x80;
}

bool is_error_cell(std::string_view cell) noexcept {
  return may_be_error_cell(cell) && std::ranges::none_of(cell, is_lower_case) &&
         (cell.ends_with('!') || cell.ends_with('?') || cell == "#NV" ||
          (cell.size() <= 6 && cell.find('/') != std::string_view::npos));
}

bool is_unit(std::string_view cell) {
  constexpr std::string_view symbols =
      " % s ms us µs μs ps min h hr m km cm mm um µm μm ft g kg mg ug µg μg lb l ml mL mol mmol V"
      " mV kV uV µV μV A mA uA µA μA W mW kW MW Wh kWh J kJ MJ eV keV MeV GeV K kN Nm Pa hPa kPa"
      " MPa GPa Hz kHz MHz GHz dB dBm dBV Ω kΩ pF nT mT USD EUR ";
  constexpr std::string_view names =
      " sec second meter metre inch gram volt amp ampere watt ohm joule kelvin celsius degc degf"
      " deg degree rad radian bar mbar psi atm torr rpm mph knot ppm ppb hertz newton pascal a.u. ";
  const std::string_view factor = first_factor(cell);
  // The degree sign comes in UTF-8, or as the one byte of older encodings.
  return has(symbols, factor) || has_name(names, factor) || factor.starts_with("°") ||
         factor.starts_with('\xb0');
}

bool may_be_unit(std::string_view cell) {
  const std::string_view factor = first_factor(cell);
  return cell.find_first_of("([") == 0 || has(" - 1 d y yr nm ns nA C F L M N T ", factor) ||
         has_name(" minute hour day week month year count percent unit ", factor);
}

}  // namespace ndfuse::io::table
