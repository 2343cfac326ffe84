// Reads and writes zip files with libzip, for .npz files and DL4J's models.
#pragma once

#include <map>
#include <vector>

#include "functions/io/archive.hpp"
#include "functions/io/elements.hpp"

struct zip;  // NOLINT(readability-identifier-naming): it is libzip's

namespace ndfuse::io {

inline bool starts_as_zip(Input& input) {
  return input.peek(4) == "PK\3\4" || input.peek(4) == "PK\5\6";
}

class ZipReader {
 public:
  explicit ZipReader(const std::filesystem::path& path);

  const std::filesystem::path& path() const noexcept { return path_; }
  /// The names of its files, in order. Folders are left out.
  const std::vector<std::string>& names() const noexcept { return names_; }
  bool has(std::string_view name) const { return indices_.contains(name); }
  /// The path, name and checksum by which a later save can find the member. None if it is missing.
  std::optional<Archive::Origin> origin_of(const std::string& name) const;
  /// The zip's comment, in UTF-8.
  std::string comment() const;

  /// Gives `use` the member's bytes, and then checks them against their checksum.
  void read(const std::string& name, const std::function<void(Input&)>& use) const;
  /// Calls `load`, which adds to `archive` what it makes of `member`. If that throws `Unsupported`,
  /// the member is refused as `name`, with its origin, so that `save` can copy it.
  void load_or_refuse(const std::string& member, const std::string& name, ArchiveBuilder& archive,
                      const std::function<void()>& load) const;

  zip* handle() const noexcept { return archive_.get(); }
  std::int64_t index_of(const std::string& name) const { return indices_.at(name); }

 private:
  std::filesystem::path path_;
  std::int64_t size_;
  Reservation directory_;
  /// The bytes that libzip has read while opening the zip, and the error that stopped it, if any.
  std::int64_t bytes_read_ = 0;
  std::exception_ptr thrown_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::vector<std::string> names_;
  /// If several members have one name, the last counts, as in NumPy.
  std::map<std::string, std::int64_t, std::less<>> indices_;
};

/// A file in a zip: some bytes, and then an array's elements.
struct ZipEntry {
  std::string name;
  std::string header;
  Array elements = {};
  /// If this is set, the entry is a copy of that zip's member of the same name.
  const ZipReader* original = nullptr;
};

void write_zip(const std::filesystem::path& path, const std::vector<ZipEntry>& entries,
               bool deflates, std::string_view comment = {});

}  // namespace ndfuse::io
