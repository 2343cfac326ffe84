// The parts of `Dims` that are not inline: its growth onto the heap, and its text as a Python
// tuple.
#include "ndfuse/dims.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ndfuse {

void Dims::grow() {
  auto* larger = new std::int64_t[2 * static_cast<std::size_t>(capacity_)];
  std::copy(begin(), end(), larger);
  delete[] heap_;
  heap_ = larger;
  capacity_ *= 2;
}

std::string to_string(const Dims& dims) {
  std::string out = "(";
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    out += text(axis == 0 ? "" : ", ", dims[axis]);
  }
  return out + (dims.size() == 1 ? ",)" : ")");
}

}  // namespace ndfuse
