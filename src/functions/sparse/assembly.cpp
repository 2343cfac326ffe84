// Sorts triplets and merges their repeats, with dense functions that run on any device.
#include "functions/sparse/assembly.hpp"

#include <bit>

#include "functions/array/advanced_index.hpp"
#include "ndfuse/evaluation.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/sorting.hpp"

namespace ndfuse::sparse {
namespace {

/// `later(x)` and `earlier(x)` line each element up with the one before it.
Array later(const Array& x) { return x(slice(1, none)); }
Array earlier(const Array& x) { return x(slice(0, -1)); }

bool strictly_ascends(const Array& major, const Array& minor) {
  return static_cast<bool>(compound([&] {
    return all((later(major) > earlier(major)) |
               ((later(major) == earlier(major)) & (later(minor) > earlier(minor))));
  }));
}

/// The bits that an index below `count` needs.
int bits_for(std::int64_t count) { return std::bit_width(static_cast<std::uint64_t>(count - 1)); }

struct Sorted {
  Array order;
  Array major;
  Array minor;
};

Sorted sorted(std::int64_t majors, std::int64_t minors, const Array& major, const Array& minor) {
  const int minor_bits = bits_for(minors);
  const int place_bits = bits_for(major.size());
  const int key_bits = bits_for(majors) + minor_bits;
  if (key_bits + place_bits <= 64) {
    // One 64-bit key holds both indices and the triplet's position. So a plain sort will do, which
    // is quicker than an argsort, and nothing has to be gathered.
    const Array keys = sort(compound([&] {
      const Array places = as_dtype(positions(major.device(), major.shape(), {1}), uint64);
      return (((as_dtype(major, uint64) << minor_bits) | as_dtype(minor, uint64)) << place_bits) |
             places;
    }));
    const auto field = [&](int shift, int bits, DType dtype) {
      return compound(
          [&] { return cast_copy((keys >> shift) & ((std::uint64_t{1} << bits) - 1), dtype); });
    };
    const DType dtype =
        std::max(majors, minors) <= std::numeric_limits<std::int32_t>::max() ? int32 : int64;
    return {field(0, place_bits, int64), field(place_bits + minor_bits, bits_for(majors), dtype),
            field(place_bits, minor_bits, dtype)};
  }
  // If even the two indices do not fit one key, two stable sorts do it, the minor index first.
  Array order = argsort(
      key_bits < 64 ? (as_dtype(major, int64) << minor_bits) | as_dtype(minor, int64) : minor);
  if (key_bits >= 64) order = gathered(order, argsort(gathered(major, order)));
  return {order, gathered(major, order), gathered(minor, order)};
}

}  // namespace

Assembly::Assembly(std::int64_t majors, std::int64_t minors, const Array& major,
                   const Array& minor) {
  if (strictly_ascends(major, minor)) {
    pattern_ = Pattern::of_coordinates(majors, minors, major, minor);
    return;
  }
  Sorted all = sorted(majors, minors, major, minor);
  eval(all.major, all.minor);
  order_ = all.order;
  if (!strictly_ascends(all.major, all.minor)) {
    const Array is_new =
        (later(all.major) != earlier(all.major)) | (later(all.minor) != earlier(all.minor));
    const Array is_first = concat({ones({1}, {bool_, major.device()}), is_new});
    merged_ = starts_of(is_new);
    all.major = masked_select(is_first, &all.major);
    all.minor = masked_select(is_first, &all.minor);
  }
  pattern_ = Pattern::of_coordinates(majors, minors, all.major, all.minor);
}

Array Assembly::slots() const {
  const Array in_order =
      merged_.value_or(positions(pattern_->minor().device(), {pattern_->count()}, {1}));
  return order_ ? summed_at(order_->size(), *order_, in_order) : in_order;
}

Array Assembly::values_of(const Array& data) const {
  const Array in_order = order_ ? gathered(data, *order_) : data;
  return merged_ ? summed_at(pattern_->count(), *merged_, in_order) : in_order;
}

SparseArray assembled(const Shape& shape, const Coordinates& at, const Array& data,
                      SparseFormat format) {
  const bool is_coo = format == SparseFormat::coo;
  const bool columns = is_coo
                           ? !strictly_ascends(at.row, at.col) && strictly_ascends(at.col, at.row)
                           : format == SparseFormat::csc;
  const Assembly assembly = columns ? Assembly(shape[1], shape[0], at.col, at.row)
                                    : Assembly(shape[0], shape[1], at.row, at.col);
  return SparseAccess::make(is_coo ? assembly.pattern() : assembly.pattern()->compressed(),
                            assembly.values_of(data), columns, is_coo);
}

}  // namespace ndfuse::sparse
