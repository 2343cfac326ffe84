#pragma once

#include <string_view>

// What the text of a cell looks like, where that tells a name or a comment from data.
namespace ndfuse::io::table {

/// Whether it has a letter before any digit, as a name does. Marks such as <0.5, <LOD, *** and #NV
/// are no words.
bool is_word(std::string_view cell) noexcept;
bool has_letter(std::string_view cell) noexcept;

/// Whether it has the shape of a spreadsheet's error in any language, such as #DIV/0!, #WERT! or
/// #NV.
bool is_error_cell(std::string_view cell) noexcept;
/// Whether it could be one all the same, such as #YOK, #Error or #####.
bool may_be_error_cell(std::string_view cell) noexcept;

/// Whether it is a common unit of measure, such as s, [mV] or kg/m^3.
bool is_unit(std::string_view cell);
/// Whether it could be one, but is as likely a name or a mark, such as day, nm, - or (x).
bool may_be_unit(std::string_view cell);

}  // namespace ndfuse::io::table
