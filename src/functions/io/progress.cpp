// Keeps each thread's innermost stage, and scales its progress to that of the whole work.
#include "functions/io/progress.hpp"

#include "core/interruption.hpp"

namespace ndfuse::io {
namespace {

constinit thread_local const Stage* current = nullptr;

}  // namespace

Stage::Stage(const Progress& listener) noexcept
    : outer_(std::exchange(current, this)), listener_(listener ? &listener : nullptr) {}

Stage::Stage(std::int64_t begin, std::int64_t end, std::int64_t total) noexcept
    : outer_(std::exchange(current, this)) {
  if (outer_ == nullptr) return;
  listener_ = outer_->listener_;
  begin_ = outer_->at(begin, total);
  end_ = outer_->at(end, total);
}

Stage::~Stage() { current = outer_; }

double Stage::at(std::int64_t done, std::int64_t total) const noexcept {
  if (done >= total) return end_;
  return std::lerp(begin_, end_, static_cast<double>(done) / static_cast<double>(total));
}

void Stage::reach(std::int64_t done, std::int64_t total) {
  Interruption interruption(this_context());
  if (interruption.poll()) interruption.throw_if_stopped();
  if (current != nullptr && current->listener_ != nullptr)
    (*current->listener_)(current->at(done, total));
}

}  // namespace ndfuse::io
