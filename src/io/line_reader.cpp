#include "io/line_reader.hpp"

#include <zlib.h>

#include <algorithm>

#include "core/interruption.hpp"
#include "io/file.hpp"

namespace ndfuse::io {

LineReader::LineReader(const std::filesystem::path& path)
    : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) fail_io("open", path_);
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  refill();
  if (buffer_.starts_with(byte_order_mark)) begin_ = byte_order_mark.size();
}

bool LineReader::refill() {
  constexpr unsigned chunk = 1U << 16U;
  Interruption interruption(this_context());
  if (interruption.poll()) interruption.throw_if_stopped();
  buffer_.erase(0, std::exchange(begin_, 0));
  const std::size_t kept = buffer_.size();
  if (kept > longest_line) {
    fail_format(path_, "line ", line_number_ + 1, " is over the limit of ", longest_line, " bytes");
  }
  buffer_.resize(kept + chunk);
  const int count = gzread(file_.get(), buffer_.data() + kept, chunk);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail_io("read", path_);
  if (status != Z_OK) {
    fail_format(path_, "the gzip data is ", status == Z_BUF_ERROR ? "cut short" : "damaged",
                " after line ", line_number_);
  }
  buffer_.resize(kept + count);
  if (buffer_.find('\0', kept) != std::string::npos) {
    fail_format(path_,
                "it has NUL bytes, so it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  }
  return count > 0;
}

std::optional<std::string_view> LineReader::next() {
  if (begin_ == buffer_.size() && !refill()) return std::nullopt;
  if (std::exchange(after_return_, false) && buffer_[begin_] == '\n') {
    ++begin_;
    return next();
  }
  const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
  std::size_t length = 0;
  do {
    const std::string_view unread = std::string_view(buffer_).substr(begin_);
    length = std::find_if(unread.begin() + length, unread.end(), ends_line) - unread.begin();
  } while (begin_ + length == buffer_.size() && refill());
  const std::string_view line = std::string_view(buffer_).substr(begin_, length);
  begin_ += length;
  if (begin_ < buffer_.size()) after_return_ = buffer_[begin_++] == '\r';
  ++line_number_;
  return line;
}

}  // namespace ndfuse::io
