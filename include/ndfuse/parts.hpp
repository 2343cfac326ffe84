#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Views of each position along an axis, without that axis.
NDFUSE_API Views unstack(Array x, const FirstAxis& options = {});

/// Views of so many equal parts.
NDFUSE_API Views split(Array x, std::int64_t sections, const FirstAxis& options = {});
/// Views of the parts between these positions.
NDFUSE_API Views split(Array x, const Dims& indices, const FirstAxis& options = {});
inline Views split(Array x, std::initializer_list<std::int64_t> indices,
                   const FirstAxis& options = {}) {
  return split(std::move(x), Dims(indices), options);
}

struct WindowOptions {
  Axes axis = {};
};

/// A read-only view of every window of this shape. The windows' own axes come last.
NDFUSE_API View sliding_window_view(const Array& x, const Shape& window_shape,
                                    const WindowOptions& options = {});

/// The sub-arrays that lie along some axes, as views, in the C order of the other axes. ND4J calls
/// them tensors along dimension.
class NDFUSE_API SubArrays {
 public:
  SubArrays(Array x, const Axes& axes);

  std::int64_t size() const noexcept { return size_; }
  /// A negative `index` counts from the end.
  View operator[](std::int64_t index) const&;
  View operator[](std::int64_t index) && {
    const SubArrays all = std::move(*this);
    return all[index];
  }

  struct Iterator {
    const SubArrays* all;
    std::int64_t index;

    View operator*() const { return (*all)[index]; }
    Iterator& operator++() noexcept {
      ++index;
      return *this;
    }
    friend bool operator==(const Iterator&, const Iterator&) = default;
  };
  Iterator begin() const noexcept { return {this, 0}; }
  Iterator end() const noexcept { return {this, size_}; }

 private:
  /// With the other axes first.
  Array arranged_;
  std::size_t other_rank_ = 0;
  std::int64_t size_ = 1;
};

inline SubArrays subarrays(Array x, const Axes& axes) { return {std::move(x), axes}; }

}  // namespace ndfuse
