// The members of the public `Archive`, and the builder that readers fill one with.
#include "functions/io/archive.hpp"

#include <cstring>

namespace ndfuse {

Archive::Archive(std::initializer_list<Member> members) {
  for (const auto& [name, x] : members) add(name, x);
}

void Archive::require_new(const std::string& name) const {
  if (contains(name) || refused_.contains(name))
    fail<ArgumentError>("the archive has two members named ", quote(name));
}

void Archive::add(std::string name, Array x) {
  require_new(name);
  members_.emplace_back(name, std::move(x));
  try {
    positions_.emplace(std::move(name), members_.size() - 1);
  } catch (...) {
    members_.pop_back();
    throw;
  }
}

void Archive::refuse(std::string name, std::string reason) {
  require_new(name);
  refused_.emplace(std::move(name), std::move(reason));
}

void Archive::refuse(std::string name, std::string reason, Origin origin) {
  Origins added = {{name, std::move(origin)}};
  refuse(std::move(name), std::move(reason));
  origins_.merge(added);
}

void Archive::transform(const std::function<Array(const Array&)>& change) {
  for (Member& member : members_) member.second = change(member.second);
}

Array Archive::at(std::string_view name) const {
  if (const auto found = positions_.find(name); found != positions_.end())
    return members_[found->second].second;
  if (const auto found = refused_.find(name); found != refused_.end())
    fail<FormatError>(found->second);
  fail<IndexingError>("the archive has no member named ", quote(name));
}

namespace io {
namespace {

/// The rough overhead of an array, and of an entry of metadata. A file may have millions of either,
/// so they count against the budget.
constexpr std::int64_t bytes_per_member = 768;
constexpr std::int64_t bytes_per_note = 128;

}  // namespace

ArchiveBuilder::ArchiveBuilder(std::filesystem::path path, const LoadOptions& options)
    : path_(std::move(path)) {
  if (options.names) wanted_.emplace(options.names->begin(), options.names->end());
}

bool ArchiveBuilder::wants(const std::string& name) const {
  return !wanted_ || wanted_->contains(name);
}

bool ArchiveBuilder::wants_any_under(const std::string& prefix) const {
  if (!wanted_) return true;
  const auto first = wanted_->lower_bound(prefix);
  return first != wanted_->end() && first->starts_with(prefix);
}

void ArchiveBuilder::add(const std::string& name, const std::function<Array()>& read) {
  if (!wants(name)) return;
  memory_.add(bytes_per_member + (2 * name.size()));
  blaming(path_, [&] {
    try {
      archive_.add(name, read());
    } catch (const Unsupported& error) {
      refuse(name, error);
    }
  });
}

void ArchiveBuilder::refuse(const std::string& name, const Unsupported& reason,
                            const std::optional<Archive::Origin>& origin) {
  if (!wants(name)) return;
  memory_.add(bytes_per_member + (3 * name.size()) + (2 * std::strlen(reason.what())));
  blaming(path_, [&] {
    if (origin) archive_.refuse(name, reason.what(), *origin);
    else archive_.refuse(name, reason.what());
  });
}

void ArchiveBuilder::set_metadata(Archive::Metadata metadata) {
  for (const auto& [key, value] : metadata) memory_.add(bytes_per_note + key.size() + value.size());
  archive_.set_metadata(std::move(metadata));
}

Archive ArchiveBuilder::finish() {
  for (const std::string& name : wanted_.value_or(std::set<std::string>())) archive_.at(name);
  return std::move(archive_);
}

void fail_unsaved(const std::filesystem::path& path, const std::string& name,
                  const std::string& reason, std::string_view obstacle) {
  fail_format(path, "saving would lose ", quote(name), ", since it was not loaded (", reason,
              ") and ", obstacle, "; to leave it out, load the others by their names");
}

}  // namespace io
}  // namespace ndfuse
