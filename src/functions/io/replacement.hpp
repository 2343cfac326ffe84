// The last step of every save: puts a finished file in the place of the old one, its *predecessor*.
// It renames the new file where that keeps the old one's attributes, and otherwise copies over it.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <utility>

#include "core/noncopyable.hpp"

namespace ndfuse::io {

/// Owns a file descriptor, and closes it.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) noexcept : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const noexcept { return number_; }
  explicit operator bool() const noexcept { return number_ >= 0; }

 private:
  int number_;
};

/// A new file that takes the place of `path` only on `commit`, so that a crash or a full disk
/// leaves the old one whole. The outcome is that of writing to `path`: it needs the same
/// permission, follows symbolic links, and keeps the owner, group, mode, extended attributes and
/// hard links.
class Replacement : Noncopyable {
 public:
  explicit Replacement(const std::filesystem::path& path);
  ~Replacement();

  const std::filesystem::path& path() const noexcept { return path_; }
  /// The new file, open for reading and writing.
  int descriptor() const noexcept { return file_.get(); }
  /// A path by which this process can open the new file again.
  std::filesystem::path temporary() const;
  bool has_predecessor() const noexcept { return has_predecessor_; }
  void commit();

 private:
  // Each of these gives false, and leaves the reason in `errno`, if it fails.
  bool create_in(const std::filesystem::path& folder);
  /// Gives the new file a hidden name in `folder`, and first creates it if it is not open.
  bool take_name_in(const std::filesystem::path& folder);
  bool rename_over_target();

  /// Gives the new file the old one's owner, group, mode and extended attributes. False if it
  /// cannot, or if the old one has other hard links, which a rename would leave behind.
  bool inherit() const;
  void copy_over_predecessor() const;

  std::filesystem::path path_;
  /// Where the symbolic links from `path_` end.
  std::filesystem::path target_;
  /// Empty while the new file has no name. The system then deletes it if the process is killed.
  std::filesystem::path name_;
  Descriptor file_;
  bool has_predecessor_ = false;
  /// Whether the new file is in the folder of `target_`, as a rename needs.
  bool is_beside_target_ = true;
};

}  // namespace ndfuse::io
