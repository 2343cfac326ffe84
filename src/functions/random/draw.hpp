// The source of random numbers behind every distribution. Each element's bits depend only on the
// seed and on a counter of its own, so a draw is an elementwise op that can fuse.
#pragma once

#include "functions/array/common.hpp"
#include "ndfuse/random.hpp"

namespace ndfuse::random {

/// One call of a `Generator`: its checked shape, dtype and device, and its random numbers. Each
/// array of those advances the generator by the number of its elements.
class Draw {
 public:
  Draw(std::string_view op, Generator& generator, std::initializer_list<Operand> parameters,
       const DrawOptions& options, DType fallback);

  DType dtype() const noexcept { return dtype_; }
  Device device() const noexcept { return device_; }
  /// The dtype to compute a real draw in. Throws unless the draw's own is a real float.
  DType real_dtype() const;

  /// A parameter as an array. A plain number is left on the CPU, to be checked there.
  static Array checkable(const Operand& parameter) { return as_array(parameter, Device{}); }
  /// Throws, saying `rule`, unless all of `holds` is true.
  void require(const Array& holds, std::string_view rule) const;
  Array parameter(const Operand& given, DType dtype) const {
    return as_array(given, device_, dtype);
  }

  /// 64 new random bits for each element, as uint64.
  Array bits();
  /// From 0 up to but not including 1, with as many random bits as `dtype` holds.
  Array uniform(DType dtype);
  /// Strictly between 0 and 1, in float64.
  Array open_uniform();
  Array standard_normal();

 private:
  /// The next positions of the generator, one for each element.
  Array counters();

  std::string_view op_;
  Generator& generator_;
  Shape shape_;
  DType dtype_;
  Device device_;
};

}  // namespace ndfuse::random
