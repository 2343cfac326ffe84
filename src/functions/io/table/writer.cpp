// Writes a table as text, bringing its values to the host a part at a time.
#include "functions/array/common.hpp"
#include "functions/io/elements.hpp"
#include "functions/io/progress.hpp"
#include "functions/io/table/cells.hpp"
#include "functions/io/table/table.hpp"
#include "functions/io/text_writer.hpp"

namespace ndfuse::io::table {
namespace {

/// The line of quoted names. It is a comment if some name looks like a number or a missing value,
/// as the line could then be taken for a row.
std::string header_of(const std::vector<std::string>& names, char delimiter) {
  const auto kind_of_name = [](const std::string& name) { return Cell::of(name, {}).kind; };
  const bool is_plain = std::ranges::all_of(
      names, [&](const std::string& name) { return kind_of_name(name) == Cell::Kind::text; });
  std::string header = is_plain ? "" : "# ";
  for (const std::string& name : names) {
    if (name.find('\0') != std::string::npos || (!is_plain && std::ranges::any_of(name, ends_line)))
      fail<ArgumentError>("write_csv: this header cannot have the name ", quote(name));
    header += '"';
    // A spreadsheet would run such a name as a formula, unless an apostrophe comes first.
    if (name.find_first_of("=+-@\t\r") == 0 && kind_of_name(name) == Cell::Kind::text)
      header += '\'';
    for (const char c : name) header.append(c == '"' ? 2 : 1, c);
    header += text('"', &name == &names.back() ? '\n' : delimiter);
  }
  return header;
}

template <class T>
void write_rows(TextWriter& file, const Array& x, char delimiter) {
  const Boxes boxes(x.shape(), leading_box(x.shape(), 1 << 16));
  const std::int64_t width = x.shape(1);
  std::int64_t written = 0;
  for (std::int64_t index = 0; index < boxes.count(); ++index) {
    Stage::reach(index, boxes.count());
    const Array part = dense(as_dtype(on_device(part_of(x, boxes[index]), {}), dtype_of<T>));
    for (const T value : std::span(region_of(part).as<const T>(), part.size()))
      file.write(value, ++written % width == 0 ? '\n' : delimiter);
  }
}

}  // namespace

void write(const std::filesystem::path& path, const Table& table, char delimiter) {
  const Array& given = table.values;
  require_real("save", given.dtype());
  if (given.ndim() > 2 || given.size() == 0)
    fail<ShapeError>("save: a table has up to two axes and some elements, not shape ",
                     given.shape());
  const Array x = given.ndim() == 2 ? given : reshape(given, {given.size(), 1});
  if (!table.names.empty() && std::ssize(table.names) != x.shape(1))
    fail<ShapeError>("write_csv: ", table.names.size(), " names do not fit shape ", x.shape());
  TextWriter file(path);
  file.write(header_of(table.names, delimiter));
  // The digits of a float64 read back exactly as that, and as the narrower float too.
  if (is_inexact(x.dtype())) write_rows<double>(file, x, delimiter);
  else if (x.dtype() == uint64) write_rows<std::uint64_t>(file, x, delimiter);
  else write_rows<std::int64_t>(file, x, delimiter);
  file.commit();
}

}  // namespace ndfuse::io::table
