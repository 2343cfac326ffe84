// Reports the progress of a load or a save to the caller's callback, as a fraction from 0 to 1.
#pragma once

#include <cstdint>

#include "core/noncopyable.hpp"
#include "ndfuse/io.hpp"

namespace ndfuse::io {

/// One stage of the work, to which this thread's calls of `reach` refer while it is alive. Stages
/// nest, so a reader need not know what share of the whole work it has.
class Stage : Noncopyable {
 public:
  /// The outermost stage, which is all of the work.
  explicit Stage(const Progress& listener) noexcept;
  /// The part of the enclosing stage from `begin / total` to `end / total`. Inside
  /// `Stage(0, 0, 1)`, progress stands still.
  Stage(std::int64_t begin, std::int64_t end, std::int64_t total) noexcept;
  ~Stage();

  /// Tells the listener that `done / total` of the innermost stage is done. It throws if the work
  /// has been cancelled, so long work on files must call it often.
  static void reach(std::int64_t done, std::int64_t total);

 private:
  double at(std::int64_t done, std::int64_t total) const noexcept;

  const Stage* outer_;
  const Progress* listener_ = nullptr;
  double begin_ = 0;
  double end_ = 1;
};

}  // namespace ndfuse::io
