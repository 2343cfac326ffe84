// The parsed header of a .npy file, which tells npy.cpp where the elements and their fields lie.
#pragma once

#include <vector>

#include "core/reservation.hpp"
#include "functions/io/input.hpp"

namespace ndfuse::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// Where elements of one type lie in each record.
struct NpyField {
  /// A nested field has a name like "position/x".
  std::string name;
  /// NumPy's type code, such as "<f8".
  std::string code;
  std::int64_t offset = 0;
  /// The shape and strides of a field that is itself an array. The strides are in bytes.
  Shape shape = {};
  Strides strides = {};
};

/// What the header of a .npy file says of the elements that follow it.
struct NpyHeader {
  /// Reads the header, and leaves `input` at the elements.
  explicit NpyHeader(Input& input);

  /// Whether the dtype is structured. If not, there is one field, which has no name.
  bool has_records = false;
  std::vector<NpyField> fields;
  std::int64_t itemsize = 0;
  Order order = Order::c;
  Shape shape;
  Reservation memory;
};

}  // namespace ndfuse::io
