// What gradients attach to a storage: its variable on each tape, and the saved arrays that must not
// see a write to it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "primitives/autodiff/traced.hpp"

namespace ndfuse::autodiff {

class Tape;

/// The values that an array has now, kept for a backward pass. It copies nothing unless they are
/// about to be overwritten, and a pending array stays pending.
class Saved {
 public:
  explicit Saved(const Array& x);

  /// Nothing may write to the result.
  Array operator*() const;

  struct Slot;

 private:
  std::shared_ptr<Slot> slot_;
};

struct Link {
  std::shared_ptr<Tape> tape;
  int variable;
};

/// The variables of the storage of `x` on the tapes that are open.
std::vector<Link> links_of(const Array& x);
void add_link(const Array& x, const Link& link);

/// Gives the saved arrays on the storage of `x` copies of their own. Any write does this. A traced
/// write must do so first, while the copies can still be recorded.
void preserve_saved(const Array& x);

/// An untraced copy of `x`. While neither is written, `original_of` sees through it, so that it
/// need never be computed.
Array mirror_of(const Array& x);
/// `x`, or if it views a mirror, the same elements of the original. It is for untraced reading.
Array original_of(const Array& x);

}  // namespace ndfuse::autodiff
