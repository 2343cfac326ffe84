// The *cotangent* of a storage is the derivative of the differentiated function by each of its
// elements. Ops read a storage through any views, so this is where broadcasts are summed, and where
// the shares of slices and overlapping windows are put in their places.
#pragma once

#include <optional>
#include <vector>

#include "primitives/array_state.hpp"

namespace ndfuse::autodiff {

/// What a tape knows of a traced storage.
struct Variable {
  std::int64_t size;
  DType dtype;
  Device device;
};

/// Whether `view` may reach one element twice, other than by a broadcast.
bool overlaps_itself(Layout view);

/// One storage's cotangent, which starts as zero. It stays pending for as long as all its terms
/// cover the storage. Each `Layout` here is that of a view of the storage.
class Cotangent {
 public:
  explicit Cotangent(const Variable& variable) noexcept : variable_(variable) {}

  const Variable& variable() const noexcept { return variable_; }
  bool is_zero() const noexcept { return !whole_ && !buffer_ && parts_.empty(); }

  /// Adds `term`, which has the shape of `view` and the storage's dtype.
  void add(Layout view, Array term);
  /// Returns the elements at `view`, which repeats none, and sets them to zero.
  Array take(const Layout& view);
  /// The elements at `view`, stored, to be read and written in place.
  Array in_place(const Layout& view);

 private:
  struct Term {
    Layout view;
    Array values;
  };

  void add_now(const Term& term);
  void add_parts();

  Variable variable_;
  // The cotangent is the sum of these three.
  std::optional<Term> whole_;
  /// A vector of the storage's size, which nothing else views.
  std::optional<Array> buffer_;
  /// Large terms that are shifted views of one shape, as a stencil's are. One pass adds them all.
  std::vector<Term> parts_;
};

}  // namespace ndfuse::autodiff
