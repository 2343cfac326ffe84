#pragma once

#include <set>

#include "functions/io/errors.hpp"
#include "functions/io/reservation.hpp"
#include "ndfuse/io.hpp"

namespace ndfuse::io {

/// Gathers the members of a file that the caller asked for.
class ArchiveBuilder {
 public:
  ArchiveBuilder(std::filesystem::path path, const LoadOptions& options);

  bool wants(const std::string& name) const;
  bool wants_any_under(const std::string& prefix) const;
  /// Calls `read` if the member is wanted. If it throws `Unsupported`, the member is refused.
  void add(const std::string& name, const std::function<Array()>& read);
  void refuse(const std::string& name, const Unsupported& reason,
              const std::optional<Archive::Origin>& origin = none);
  void set_metadata(Archive::Metadata metadata);
  /// Throws if a member that was named is missing or refused.
  Archive finish();

 private:
  std::filesystem::path path_;
  std::optional<std::set<std::string>> wanted_;
  Reservation memory_;
  Archive archive_;
};

/// Refuses to save an archive, because its refused member would be missing from the file.
[[noreturn]] void fail_unsaved(const std::filesystem::path& path, const std::string& name,
                               const std::string& reason, std::string_view obstacle);

}  // namespace ndfuse::io
