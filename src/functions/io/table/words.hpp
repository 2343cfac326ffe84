// Tests of what a cell's text looks like, by which the reader of tables tells names, units and
// comments from data.
#pragma once

#include <string_view>

namespace ndfuse::io::table {

/// Whether the cell has a letter before any digit, as a name does. Marks such as <0.5, <LOD, ***
/// and #NV are no words.
bool is_word(std::string_view cell) noexcept;
bool has_letter(std::string_view cell) noexcept;

/// Whether the cell has the shape of a spreadsheet's error in any language, such as #DIV/0!, #WERT!
/// or #NV.
bool is_error_cell(std::string_view cell) noexcept;
/// A looser test for a spreadsheet's error, which also passes #YOK, #Error and #####.
bool may_be_error_cell(std::string_view cell) noexcept;

/// Whether the cell is a common unit of measure, such as s, [mV] or kg/m^3.
bool is_unit(std::string_view cell);
/// Whether the cell could be a unit, but is as likely a name or a mark, such as day, nm, - or (x).
bool may_be_unit(std::string_view cell);

}  // namespace ndfuse::io::table
