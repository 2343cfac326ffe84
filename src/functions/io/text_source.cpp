// Unpacks text with zlib and decodes it with iconv, 64 KB at a time.
#include "functions/io/text_source.hpp"

#include "functions/io/gzip.hpp"
#include "functions/io/progress.hpp"

namespace ndfuse::io {
namespace {

constexpr std::int64_t chunk = std::int64_t{1} << 16U;
constexpr std::string_view utf8 = "utf-8";

/// Python spells some names in ways that iconv does not know, such as utf_16_le.
std::string iconv_name(std::string_view encoding) {
  std::string name = lower_case(encoding);
  std::ranges::replace(name, '_', '-');
  std::string bare = name;
  std::erase(bare, '-');
  if (bare == "utf8sig") return text(utf8);
  if (bare.starts_with("utf")) return "utf-" + bare.substr(3);
  if (bare == "macroman") return "macintosh";
  return bare.starts_with("latin") ? bare : name;
}

bool is_ascii(std::string_view bytes) noexcept {
  unsigned char bits = 0;
  for (const unsigned char byte : bytes) bits |= byte;
  return bits < 0x80;
}

}  // namespace

TextSource::TextSource(const std::filesystem::path& path,
                       const std::optional<std::string>& encoding)
    : file_(path), is_gzipped_(starts_as_gzip(file_)), decoder_(nullptr, iconv_close) {
  if (encoding) {
    encoding_ = iconv_name(*encoding);
    // To iconv, no name means the locale's, and //IGNORE drops what it cannot decode.
    const bool is_name = !encoding_.empty() && encoding_.find('/') == std::string::npos;
    iconv_t decoder = is_name ? iconv_open("UTF-8", encoding_.c_str()) : nullptr;
    if (!is_name || reinterpret_cast<std::intptr_t>(decoder) == -1) {
      if (is_name && errno == ENOMEM) throw std::bad_alloc();
      fail<ArgumentError>("read_csv: there is no encoding named ", quote(*encoding));
    }
    decoder_.reset(decoder);
  }
  if (is_gzipped_ && inflateInit2(&stream_, gzip_window) != Z_OK) throw std::bad_alloc();
}

TextSource::~TextSource() {
  if (is_gzipped_) inflateEnd(&stream_);
}

std::string_view TextSource::next() {
  if (!fault_.empty()) return {};
  return decoder_ ? next_decoded() : next_unpacked();
}

std::string_view TextSource::next_stored() {
  stored_.resize(std::min(chunk, file_.left()));
  file_.read(stored_.data(), std::ssize(stored_), "the text");
  return stored_;
}

// A gzip file is any number of members, and perhaps zeros after each. zlib's own gzread would take
// a member whose first bytes are damaged for the end of the file.
std::string_view TextSource::next_unpacked() {
  if (!is_gzipped_) return next_stored();
  Stage::reach(file_.position(), file_.position() + file_.left());
  unpacked_.resize(chunk);
  stream_.next_out = reinterpret_cast<Bytef*>(unpacked_.data());
  stream_.avail_out = chunk;
  while (stream_.avail_out > 0 && fault_.empty()) {
    if (stream_.avail_in == 0) {
      stream_.avail_in = next_stored().size();
      stream_.next_in = reinterpret_cast<Bytef*>(stored_.data());
    }
    if (is_between_members_ && stream_.avail_in == 0) break;
    if (is_between_members_ && *stream_.next_in == 0) {
      ++stream_.next_in;
      --stream_.avail_in;
      continue;
    }
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    is_between_members_ = status == Z_STREAM_END;
    if (is_between_members_) inflateReset(&stream_);
    else if (status != Z_OK)
      fault_ = text("the gzip data is ", status == Z_BUF_ERROR ? "cut short" : "damaged");
  }
  return std::string_view(unpacked_).substr(0, fault_.empty() ? chunk - stream_.avail_out : 0);
}

std::string_view TextSource::next_decoded() {
  // No encoding gives more bytes of UTF-8 than this for one of its own.
  constexpr std::size_t most_growth = 12;
  for (;;) {
    const std::string_view bytes = next_unpacked();
    if (!fault_.empty()) return {};
    if (encoding_ == utf8 && undecoded_.empty() && is_ascii(bytes)) return bytes;
    undecoded_ += bytes;
    decoded_.resize(most_growth * (undecoded_.size() + 1));
    char* from = undecoded_.data();
    char* to = decoded_.data();
    std::size_t left = undecoded_.size();
    std::size_t room = decoded_.size();
    // With no input, iconv gives what it has held back.
    const bool has_stopped = iconv(decoder_.get(), bytes.empty() ? nullptr : &from, &left, &to,
                                   &room) == static_cast<std::size_t>(-1);
    if ((has_stopped && errno != EINVAL) || (bytes.empty() && left > 0)) {
      fault_ = text("the bytes ", quote({from, std::min<std::size_t>(left, 4)}), " are not ",
                    encoding_, R"(; pass the file's encoding, such as "cp1252" or "utf-16")");
    }
    undecoded_.erase(0, undecoded_.size() - left);
    if (to != decoded_.data() || bytes.empty() || !fault_.empty()) return {decoded_.data(), to};
  }
}

}  // namespace ndfuse::io
