// Prints a `Profile` as a table: a section for each scope, and in it a row for each kind of pass,
// slowest first.
#include <algorithm>
#include <format>
#include <map>
#include <ostream>

#include "core/text.hpp"
#include "ndfuse/profile.hpp"

namespace ndfuse {
namespace {

/// Passes that are alike, added up.
struct Row {
  ProfilePass total;
  std::int64_t count = 0;

  void add(const ProfilePass& pass) {
    ++count;
    total.seconds += pass.seconds;
    total.bytes_read += pass.bytes_read;
    total.bytes_written += pass.bytes_written;
  }
};

/// One scope: its total, and its rows by label.
struct Section {
  Row row;
  std::map<std::string, Row> rows;
};

std::string line(const Row& row, double all_seconds, std::string_view label) {
  const ProfilePass& total = row.total;
  return std::format("{:10.3f} {:5.1f} {:7} {:10.2f} {:7.1f}  {}\n", total.seconds * 1e3,
                     all_seconds > 0 ? 100 * total.seconds / all_seconds : 0.0, row.count,
                     static_cast<double>(total.bytes_read + total.bytes_written) / 1e6,
                     total.gigabytes_per_second(), label);
}

template <class Map, class Seconds>
auto slowest_first(const Map& map, Seconds seconds) {
  std::vector<const typename Map::value_type*> entries;
  entries.reserve(map.size());
  for (const auto& entry : map) entries.push_back(&entry);
  std::ranges::stable_sort(entries, {}, [&](const auto* entry) { return -seconds(entry->second); });
  return entries;
}

}  // namespace

std::string to_string(const Profile& profile) {
  Row all;
  std::map<std::string, Section> sections;
  for (const ProfilePass& pass : profile.passes) {
    const std::string label =
        text(pass.device == Device{} ? "" : text(pass.device, ' '), pass.dtype, ' ', pass.shape,
             pass.reduced.empty() ? "" : text(" reducing ", pass.reduced), ": ", pass.ops);
    Section& section = sections[pass.scope];
    for (Row* row : {&all, &section.row, &section.rows[label]}) row->add(pass);
  }
  const auto seconds = [](const Row& row) { return row.total.seconds; };
  std::string table = "        ms     %  passes         MB    GB/s  scope and pass\n";
  for (const auto* section :
       slowest_first(sections, [&](const Section& s) { return seconds(s.row); })) {
    const auto& [name, contents] = *section;
    table += line(contents.row, seconds(all), name.empty() ? "(no scope)" : name);
    for (const auto* row : slowest_first(contents.rows, seconds)) {
      table += line(row->second, seconds(all), "  " + row->first);
    }
  }
  table += line(all, seconds(all), "total");
  if (profile.dropped > 0) table += text(profile.dropped, " later records were dropped\n");
  return table;
}

std::ostream& operator<<(std::ostream& out, const Profile& profile) {
  return out << to_string(profile);
}

}  // namespace ndfuse
