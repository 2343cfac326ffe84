// Gives each member of a zip as an `Input`. The directory counts against the budget, and a member's
// declared size is checked against what its packed bytes could hold.
#include <zip.h>

#include <cstring>

#include "functions/io/gzip.hpp"
#include "functions/io/progress.hpp"
#include "functions/io/zip.hpp"

namespace ndfuse::io {
namespace {

[[noreturn]] void fail_zip(const std::filesystem::path& path, zip_error_t* error,
                           std::int64_t offset) {
  if (zip_error_code_zip(error) == ZIP_ER_MEMORY) throw std::bad_alloc();
  fail_format(path, "the zip data is damaged or cut short (", zip_error_strerror(error),
              "), by offset ", offset);
}

class Member final : public Input {
 public:
  Member(std::string name, zip* archive, const zip_stat_t& status)
      : Input(std::move(name), static_cast<std::int64_t>(status.size)),
        file_(zip_fopen_index(archive, status.index, 0), zip_fclose) {
    if (!file_) fail_zip(this->name(), zip_get_error(archive), 0);
  }

  /// Reads to the end, where libzip compares the checksum.
  void finish() {
    std::array<std::byte, 4096> rest = {};
    while (left() > 0) read(rest.data(), std::min(left(), std::ssize(rest)), "the rest");
    const zip_int64_t count = zip_fread(file_.get(), rest.data(), 1);
    if (count < 0) fail_zip(name(), zip_file_get_error(file_.get()), position());
    if (count > 0) fail("it is longer than the zip's directory says");
  }

 private:
  void fetch(std::byte* out, std::int64_t offset, std::int64_t bytes) override {
    const zip_int64_t count = zip_fread(file_.get(), out, bytes);
    if (count < 0) fail_zip(name(), zip_file_get_error(file_.get()), offset + bytes);
    if (count < bytes) fail("it is damaged, or shorter than the zip's directory says");
  }

  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
};

}  // namespace

ZipReader::ZipReader(const std::filesystem::path& path)
    : path_(path), size_(InputFile(path).left()), archive_(nullptr, zip_discard) {
  // libzip allocates about `growth` bytes for each byte of the directory, so its reads are charged
  // as they happen. The first `longest_end` are free: they search the file's end for the directory.
  constexpr std::int64_t growth = 8;
  constexpr std::int64_t longest_end = 66000;
  const auto count_reads = [](zip_source_t* file, void* self, void* data, zip_uint64_t size,
                              zip_source_cmd_t command) noexcept -> zip_int64_t {
    ZipReader& zip = *static_cast<ZipReader*>(self);
    try {
      if (command == ZIP_SOURCE_READ && !zip.archive_) {
        zip.bytes_read_ += size;
        if (zip.bytes_read_ > longest_end) zip.directory_.add(growth * size);
      }
    } catch (...) {
      zip.thrown_ = std::current_exception();
      return -1;
    }
    return zip_source_pass_to_lower_layer(file, data, size, command);
  };
  zip_error_t error;
  zip_error_init_with_code(&error, ZIP_ER_NOZIP);
  const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> owner(&error, zip_error_fini);
  // libzip would take an empty file for an empty archive.
  zip_source_t* source =
      size_ > 0 ? zip_source_file_create(path.c_str(), 0, ZIP_LENGTH_TO_END, &error) : nullptr;
  if (source == nullptr) fail_zip(path, &error, size_);
  if (zip_source_t* const counted = zip_source_layered_create(source, count_reads, this, &error)) {
    source = counted;
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
  }
  if (!archive_) zip_source_free(source);
  if (thrown_) std::rethrow_exception(thrown_);
  if (!archive_) fail_zip(path, &error, size_);
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
    const char* const name = zip_get_name(archive_.get(), index, 0);
    if (name == nullptr) fail_zip(path, zip_get_error(archive_.get()), size_);
    if (std::string_view(name).ends_with('/')) continue;
    directory_.add((6 * sizeof(std::string)) + (2 * std::strlen(name)));
    if (indices_.insert_or_assign(name, index).second) names_.emplace_back(name);
  }
}

std::optional<Archive::Origin> ZipReader::origin_of(const std::string& name) const {
  zip_stat_t status;
  if (!has(name) || zip_stat_index(archive_.get(), index_of(name), 0, &status) != 0) return none;
  return Archive::Origin{absolute(path_), name, status.crc};
}

std::string ZipReader::comment() const {
  int length = 0;
  const char* const comment = zip_get_archive_comment(archive_.get(), &length, ZIP_FL_ENC_GUESS);
  if (comment == nullptr) throw std::bad_alloc();
  return {comment, comment + length};
}

void ZipReader::load_or_refuse(const std::string& member, const std::string& name,
                               ArchiveBuilder& archive, const std::function<void()>& load) const {
  try {
    load();
  } catch (const Unsupported& error) {
    archive.refuse(name, error, origin_of(member));
  }
}

void ZipReader::read(const std::string& name, const std::function<void(Input&)>& use) const {
  const std::string label = text(path_.string(), ", member ", quote(name));
  zip_stat_t status;
  if (!has(name) || zip_stat_index(archive_.get(), index_of(name), 0, &status) != 0)
    fail_format(label, "it is missing");
  if (status.encryption_method != ZIP_EM_NONE ||
      zip_compression_method_supported(status.comp_method, 0) == 0)
    fail<Unsupported>(label, ": it is encrypted, or packed in a way that cannot be read");
  // bzip2 and LZMA pack far more into a byte than deflate does.
  std::uint64_t growth = most_inflation * most_inflation * 4;
  if (status.comp_method == ZIP_CM_STORE) growth = 1;
  if (status.comp_method == ZIP_CM_DEFLATE) growth = most_inflation;
  if (status.comp_size > static_cast<std::uint64_t>(size_) ||
      status.size / growth > status.comp_size) {
    fail_format(label, "it is said to have ", status.size, " bytes, packed into ", status.comp_size,
                ", in a file that ends at offset ", size_);
  }
  const auto index = static_cast<std::int64_t>(status.index);
  const Stage stage(index, index + 1, zip_get_num_entries(archive_.get(), 0));
  Member member(label, archive_.get(), status);
  use(member);
  member.finish();
}

}  // namespace ndfuse::io
