// How the readers of formats with named arrays, such as .npz and safetensors, build an `Archive`. A
// member that cannot be loaded is *refused*: the archive keeps its name and the reason.
#pragma once

#include <set>

#include "core/reservation.hpp"
#include "functions/io/errors.hpp"
#include "ndfuse/io.hpp"

namespace ndfuse::io {

/// Gathers those members of a file that the caller asked for.
class ArchiveBuilder {
 public:
  ArchiveBuilder(std::filesystem::path path, const LoadOptions& options);

  bool wants(const std::string& name) const;
  /// Whether the caller may want a member whose name starts with `prefix`.
  bool wants_any_under(const std::string& prefix) const;
  /// Adds what `read` returns, if the member is wanted. If `read` throws `Unsupported`, the member
  /// is refused.
  void add(const std::string& name, const std::function<Array()>& read);
  /// `origin` says where the member's bytes are, so that saving the archive can copy them.
  void refuse(const std::string& name, const Unsupported& reason,
              const std::optional<Archive::Origin>& origin = none);
  void set_metadata(Archive::Metadata metadata);
  /// Returns the archive. Throws if a member that the caller named is missing or refused.
  Archive finish();

 private:
  std::filesystem::path path_;
  std::optional<std::set<std::string>> wanted_;
  Reservation memory_;
  Archive archive_;
};

/// Throws that an archive cannot be saved, because its refused member `name` would be lost.
[[noreturn]] void fail_unsaved(const std::filesystem::path& path, const std::string& name,
                               const std::string& reason, std::string_view obstacle);

}  // namespace ndfuse::io
