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

/// Named arrays, in the order in which they were added.
class NDFUSE_API Archive {
 public:
  using Member = std::pair<std::string, Array>;
  using Refusals = std::map<std::string, std::string, std::less<>>;
  using Metadata = std::map<std::string, std::string, std::less<>>;

  /// The member of a zip file that `save` copies for a refused name.
  struct Origin {
    std::filesystem::path path;
    std::string member;
    /// Its CRC-32, which shows that it is still the member that `load` saw.
    std::uint32_t checksum = 0;
  };
  using Origins = std::map<std::string, Origin, std::less<>>;

  Archive() = default;
  Archive(std::initializer_list<Member> members);

  /// A name that it has already is an `ArgumentError`.
  void add(std::string name, Array x);
  /// Notes a member of a file that is no array of numbers, such as one of strings.
  void refuse(std::string name, std::string reason);
  /// The same for a member of a zip file, which `save` can carry over to a .npz file.
  void refuse(std::string name, std::string reason, Origin origin);
  /// Replaces each array with the result of `change` on it, and keeps all else.
  void transform(const std::function<Array(const Array&)>& change);

  /// A refused member is a `FormatError` with the reason, and any other name an `IndexingError`.
  Array at(std::string_view name) const;
  bool contains(std::string_view name) const { return positions_.contains(name); }
  /// The reasons, by name.
  const Refusals& refused() const noexcept { return refused_; }
  /// Where refused members lie, by name, for those that came from a zip file.
  const Origins& origins() const noexcept { return origins_; }
  /// The file's own text, by key: safetensors' `__metadata__`, or the comment of a .npz file.
  /// `save` writes it.
  const Metadata& metadata() const noexcept { return metadata_; }
  void set_metadata(Metadata metadata) noexcept { metadata_ = std::move(metadata); }

  std::size_t size() const noexcept { return members_.size(); }
  std::vector<Member>::const_iterator begin() const noexcept { return members_.begin(); }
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
