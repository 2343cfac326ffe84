// Writes a zip through libzip's callbacks, which pull each array in pieces and push the result to
// an `OutputFile`.
#include <zip.h>

#include <deque>

#include "functions/io/progress.hpp"
#include "functions/io/zip.hpp"

namespace ndfuse::io {
namespace {

/// The callback of one of libzip's sources, which forwards to `Source::obey`. An exception cannot
/// pass through C, so it is kept in `Source::thrown`.
template <class Source>
zip_int64_t serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) noexcept {
  Source& source = *static_cast<Source*>(self);
  if (command == ZIP_SOURCE_ERROR) {
    std::ranges::copy(std::array{ZIP_ER_INTERNAL, 0}, static_cast<int*>(data));
    return 2 * sizeof(int);
  }
  try {
    return source.obey(command, data, size);
  } catch (...) {
    source.thrown = std::current_exception();
    return -1;
  }
}

/// Takes the zip's bytes. Given a path, libzip would write a named temporary file of its own.
struct Sink {
  zip_int64_t obey(zip_source_cmd_t command, void* data, zip_uint64_t size) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT: return sizeof(zip_stat_t);
      case ZIP_SOURCE_WRITE: file.write(data, size); return size;
      case ZIP_SOURCE_TELL_WRITE: return file.position();
      case ZIP_SOURCE_SEEK_WRITE: {
        const auto& place = *static_cast<const zip_source_args_seek_t*>(data);
        file.seek(place.offset, place.whence);
        return 0;
      }
      default: return 0;
    }
  }

  OutputFile file;
  std::exception_ptr thrown = nullptr;
};

/// Gives libzip an entry's bytes as it asks for them.
class Feeder {
 public:
  Feeder(const ZipEntry& entry, std::int64_t index, std::int64_t count, std::exception_ptr& failure)
      : thrown(failure), entry_(entry), index_(index), count_(count) {}

  zip_int64_t obey(zip_source_cmd_t command, void* data, zip_uint64_t size) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_OPEN:
        unread_ = std::as_bytes(std::span(entry_.header));
        pieces_.emplace(entry_.elements);
        return 0;
      case ZIP_SOURCE_READ: return read(static_cast<std::byte*>(data), size);
      case ZIP_SOURCE_CLOSE: pieces_.reset(); return 0;
      case ZIP_SOURCE_STAT: {
        auto& status = *static_cast<zip_stat_t*>(data);
        status.size = entry_.header.size() + entry_.elements.nbytes();
        status.valid |= ZIP_STAT_SIZE;
        return sizeof status;
      }
      default: return 0;
    }
  }

  std::exception_ptr& thrown;

 private:
  zip_int64_t read(std::byte* out, std::size_t size) {
    const Stage stage(index_, index_ + 1, count_);
    if (unread_.empty() && pieces_) unread_ = pieces_->next();
    const std::size_t count = std::min(size, unread_.size());
    std::ranges::copy(unread_.first(count), out);
    unread_ = unread_.subspan(count);
    return static_cast<zip_int64_t>(count);
  }

  const ZipEntry& entry_;
  std::int64_t index_;
  std::int64_t count_;
  std::optional<Pieces> pieces_;
  std::span<const std::byte> unread_;
};

}  // namespace

void write_zip(const std::filesystem::path& path, const std::vector<ZipEntry>& entries,
               bool deflates, std::string_view comment) {
  // The first day that a zip can name, so that the same arrays make the same file.
  constexpr zip_uint16_t date = 0x21;
  constexpr zip_uint32_t level = 6;
  constexpr std::size_t longest_name = 65535;
  Sink sink = {OutputFile(path)};
  std::deque<Feeder> feeders;
  zip_source_t* const whole = zip_source_function_create(serve<Sink>, &sink, nullptr);
  std::unique_ptr<zip, void (*)(zip*)> archive(
      whole != nullptr ? zip_open_from_source(whole, ZIP_CREATE | ZIP_TRUNCATE, nullptr) : nullptr,
      zip_discard);
  if (!archive) {
    zip_source_free(whole);
    throw std::bad_alloc();
  }
  zip_set_archive_flag(archive.get(), ZIP_AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1);
  if (!comment.empty() &&
      (comment.size() > longest_name ||
       zip_set_archive_comment(archive.get(), comment.data(), comment.size()) != 0)) {
    fail<ArgumentError>("save: a .npz file holds up to ", longest_name,
                        " bytes of UTF-8 as metadata; use .safetensors");
  }
  for (const ZipEntry& entry : entries) {
    Feeder& feeder =
        feeders.emplace_back(entry, std::ssize(feeders), std::ssize(entries), sink.thrown);
    zip_source_t* const source =
        entry.original == nullptr
            ? zip_source_function(archive.get(), serve<Feeder>, &feeder)
            : zip_source_zip_file(archive.get(), entry.original->handle(),
                                  entry.original->index_of(entry.name),
                                  ZIP_FL_COMPRESSED | ZIP_FL_ENCRYPTED, 0, -1, nullptr);
    if (source == nullptr) throw std::bad_alloc();
    const bool fits =
        entry.name.size() <= longest_name && entry.name.find('\0') == std::string::npos;
    const zip_int64_t index =
        fits ? zip_file_add(archive.get(), entry.name.c_str(), source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) {
      zip_source_free(source);
      fail<ArgumentError>("save: a zip cannot have a member named ", quote(entry.name));
    }
    if (entry.original != nullptr) continue;
    zip_set_file_compression(archive.get(), index, deflates ? ZIP_CM_DEFLATE : ZIP_CM_STORE, level);
    zip_file_set_dostime(archive.get(), index, 0, date, 0);
  }
  if (zip_close(archive.get()) != 0) {
    if (sink.thrown) std::rethrow_exception(sink.thrown);
    const int number = zip_error_code_system(zip_get_error(archive.get()));
    fail_io("write", path, number != 0 ? number : EIO);
  }
  std::ignore = archive.release();
  sink.file.commit();
}

}  // namespace ndfuse::io
