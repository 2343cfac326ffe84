#pragma once

#include <cstdint>

#include "ndfuse/io.hpp"

namespace ndfuse::io {

/// While it is alive, this thread's progress is that of one stage of the work.
class Stage {
 public:
  /// All of the work.
  explicit Stage(const Progress& listener) noexcept;
  /// From `begin` to `end` out of `total`, of the stage that it is in.
  Stage(std::int64_t begin, std::int64_t end, std::int64_t total) noexcept;
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  /// Tells the listener. It is also where long work on files is cancelled.
  static void reach(std::int64_t done, std::int64_t total);

 private:
  double at(std::int64_t done, std::int64_t total) const noexcept;

  const Stage* outer_;
  const Progress* listener_ = nullptr;
  double begin_ = 0;
  double end_ = 1;
};

}  // namespace ndfuse::io
