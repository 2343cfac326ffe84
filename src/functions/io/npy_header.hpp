#pragma once

#include <vector>

#include "functions/io/input.hpp"
#include "functions/io/reservation.hpp"

namespace ndfuse::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// Where elements of one type lie in each record.
struct NpyField {
  /// That of a nested field is like "position/x".
  std::string name;
  std::string code;
  std::int64_t offset = 0;
  /// Those of a field that is an array. The strides are in bytes.
  Shape shape = {};
  Strides strides = {};
};

/// What the header of a .npy file says of the elements that follow it.
struct NpyHeader {
  /// Reads it, and leaves `input` at the elements.
  explicit NpyHeader(Input& input);

  /// If it is false, there is one field, which has no name.
  bool has_records = false;
  std::vector<NpyField> fields;
  std::int64_t itemsize = 0;
  Order order = Order::c;
  Shape shape;
  Reservation memory;
};

}  // namespace ndfuse::io
