// `Archive`: the named arrays of a file such as .npz or safetensors.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Named arrays, in the order in which they were added. An archive also lists its refused members:
/// those that the file had but ndfuse could not load, such as arrays of strings.
class NDFUSE_API Archive {
 public:
  /// A name and its array.
  using Member = std::pair<std::string, Array>;
  /// For each refused member, by name, the reason that it was not loaded.
  using Refusals = std::map<std::string, std::string, std::less<>>;
  /// Text values by key, stored in the file beside the arrays.
  using Metadata = std::map<std::string, std::string, std::less<>>;

  /// Where a refused member lies in a zip file, so that `save` can copy it from there.
  struct Origin {
    /// The zip file.
    std::filesystem::path path;
    /// The member's name within the zip file.
    std::string member;
    /// The member's CRC-32, by which `save` checks that it has not changed since `load`.
    std::uint32_t checksum = 0;
  };
  /// For each refused member that came from a zip file, by name, where it lies.
  using Origins = std::map<std::string, Origin, std::less<>>;

  Archive() = default;
  /// Makes an archive from pairs: `Archive{{"weights", w}, {"bias", b}}`. A repeated name throws
  /// `ArgumentError`.
  Archive(std::initializer_list<Member> members);

  /// Appends `x` under `name`, without copying its elements. Throws `ArgumentError` if the name is
  /// taken.
  void add(std::string name, Array x);
  /// Records that the file's member `name` was not loaded, and why: for example, it holds strings.
  /// Throws `ArgumentError` if the name is taken.
  void refuse(std::string name, std::string reason);
  /// Records that a zip file's member `name` was not loaded, why, and where it lies, so that `save`
  /// can copy it into a .npz file. Throws `ArgumentError` if the name is taken.
  void refuse(std::string name, std::string reason, Origin origin);
  /// Replaces each array `x` with `change(x)`. Names, refused members and metadata stay.
  void transform(const std::function<Array(const Array&)>& change);

  /// Returns the array called `name`, which shares its elements with the archive. Throws
  /// `FormatError`, with the reason, for a refused member, and `IndexingError` for an unknown name.
  Array at(std::string_view name) const;
  /// Returns whether the archive has an array called `name`. A refused member does not count.
  bool contains(std::string_view name) const { return positions_.contains(name); }
  /// Returns the reason that each refused member was not loaded, by name.
  const Refusals& refused() const noexcept { return refused_; }
  /// Returns where each refused member lies, by name, for those that came from a zip file.
  const Origins& origins() const noexcept { return origins_; }
  /// Returns the file's own text, by key: safetensors' `__metadata__`, or the comment of a .npz
  /// file. `save` writes it back.
  const Metadata& metadata() const noexcept { return metadata_; }
  /// Replaces the text that `save` writes beside the arrays.
  void set_metadata(Metadata metadata) noexcept { metadata_ = std::move(metadata); }

  /// Returns the number of arrays. Refused members do not count.
  std::size_t size() const noexcept { return members_.size(); }
  /// Returns an iterator to the first pair of name and array.
  std::vector<Member>::const_iterator begin() const noexcept { return members_.begin(); }
  /// Returns an iterator past the last pair of name and array.
  std::vector<Member>::const_iterator end() const noexcept { return members_.end(); }

 private:
  void require_new(const std::string& name) const;

  std::vector<Member> members_;
  std::map<std::string, std::size_t, std::less<>> positions_;
  Refusals refused_;
  Origins origins_;
  Metadata metadata_;
};

}  // namespace ndfuse
