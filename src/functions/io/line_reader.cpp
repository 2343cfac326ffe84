// Buffers a text file, and finds and counts its line ends.
#include "functions/io/line_reader.hpp"

#include <algorithm>

#include "functions/io/text_source.hpp"

namespace ndfuse::io {

LineReader::LineReader(const std::filesystem::path& path,
                       const std::optional<std::string>& encoding,
                       std::optional<std::int64_t> most_lines)
    : path_(path),
      source_(std::make_unique<TextSource>(path, encoding)),
      lines_wanted_(most_lines) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  refill();
  if (buffer_.starts_with(byte_order_mark)) begin_ = byte_order_mark.size();
}

LineReader::~LineReader() = default;

std::string_view LineReader::wanted_of(std::string_view chunk) noexcept {
  if (!lines_wanted_) return chunk;
  std::size_t length = 0;
  for (; length < chunk.size() && *lines_wanted_ > 0; last_wanted_ = chunk[length++]) {
    if (chunk[length] == '\r' || (chunk[length] == '\n' && last_wanted_ != '\r')) --*lines_wanted_;
  }
  return chunk.substr(0, length);
}

bool LineReader::refill() {
  buffer_.erase(0, std::exchange(begin_, 0));
  if (buffer_.size() > longest_line) {
    fail_format(path_, "line ", line_number_ + 1, " is over the limit of ", longest_line, " bytes");
  }
  const std::string_view chunk = wanted_of(source_->next());
  if (chunk.empty() && !source_->fault().empty()) {
    const int counted = after_return_ && buffer_.starts_with('\n') ? 1 : 0;
    fail_format(path_, "in line ", line_number_ + count_line_ends(buffer_) - counted + 1, ", ",
                source_->fault());
  }
  if (chunk.find('\0') != std::string_view::npos) {
    fail_format(path_, "it has NUL bytes, so it is damaged or no UTF-8 text; if it is a table in ",
                R"(UTF-16, pass encoding "utf-16" to read_csv)");
  }
  buffer_ += chunk;
  return !chunk.empty();
}

std::int64_t count_line_ends(std::string_view lines) noexcept {
  std::int64_t count = 0;
  // An 8-bit counter, on runs too short to overflow it, lets the compiler use whole vectors.
  for (std::size_t first = 0; first < lines.size(); first += 240) {
    std::uint8_t in_run = 0;
    for (const char c : lines.substr(first, 240)) in_run += c == '\n' ? 1 : 0;
    count += in_run;
  }
  for (std::size_t at = 0; (at = lines.find('\r', at)) != std::string_view::npos; ++at)
    count += lines.substr(at).starts_with("\r\n") ? 0 : 1;
  return count;
}

std::string_view LineReader::next_block(std::size_t bytes) {
  const std::string_view block = peek_block(bytes);
  pass(block);
  return block;
}

std::string_view LineReader::peek_block(std::size_t bytes) {
  if (begin_ == buffer_.size()) refill();
  if (std::exchange(after_return_, false) && buffer_[begin_] == '\n') ++begin_;
  bool has_more = true;
  while (has_more && buffer_.size() - begin_ < bytes) has_more = refill();
  std::size_t length = std::string_view(buffer_).substr(begin_).find_last_of("\r\n") + 1;
  while (length == 0 && has_more) {
    const std::size_t searched = buffer_.size() - begin_;
    has_more = refill();
    length = buffer_.find_first_of("\r\n", searched) + 1;
  }
  has_ended_ = !has_more;
  return std::string_view(buffer_).substr(begin_, has_more ? length : std::string_view::npos);
}

void LineReader::pass(std::string_view lines) noexcept {
  begin_ += lines.size();
  after_return_ = lines.ends_with('\r');
  line_number_ += count_line_ends(lines);
}

std::optional<std::string_view> LineReader::next() {
  if (begin_ == buffer_.size() && !refill()) return std::nullopt;
  if (std::exchange(after_return_, false) && buffer_[begin_] == '\n') {
    ++begin_;
    return next();
  }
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
