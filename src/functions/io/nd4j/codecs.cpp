// Expands ND4J's compressed records. Apart from gzip's, their payloads are little-endian.

#include "functions/array/common.hpp"
#include "functions/io/float8.hpp"
#include "functions/io/gzip.hpp"
#include "functions/io/nd4j/records.hpp"
#include "ndfuse/access.hpp"

namespace ndfuse::io::nd4j {
namespace {

DType original_dtype(const Input& input, const Compressed& form) {
  if (form.dtype) return *form.dtype;
  for (const DType dtype : {float16, float32, float64}) {
    if (form.original_bytes / itemsize(dtype) == form.count) return dtype;
  }
  input.fail(form.count, " floats cannot have had ", form.original_bytes, " bytes");
}

Array read_gzipped(Input& input, const Compressed& form) {
  Gunzipped inner(input, form.packed_bytes);
  const Record record = read_record(inner);
  if (record.count != form.count)
    inner.fail("it has ", record.count, " elements, not ", form.count);
  Array x = read_body(inner, record);
  inner.finish();
  return x;
}

/// The 256 values of ND4J's FLOAT8: a sign, three bits of exponent with a bias of 3, and four of
/// fraction.
Array float8_values(DType dtype) {
  std::vector<double> values(256);
  for (unsigned bits = 0; bits < values.size(); ++bits)
    values[bits] = Float8{"", 4, 3, Float8::Specials::ieee}.value_of(bits);
  return asarray(values, {.dtype = dtype, .device = Device{}});
}

/// The threshold encoding, in 32-bit words. The first three of four give the number of entries, the
/// number of elements and the threshold. Each entry is then a position, from 1, at which the
/// threshold is added or, if the entry is negative, subtracted.
Array read_threshold(Input& input, const Compressed& form, DType dtype) {
  constexpr std::int64_t header = 4;
  const Array words = read_elements(input, {int32, {form.packed_bytes / 4}});
  const auto word = [&](int index) { return words(index).item<std::int32_t>(); };
  if (words.size() < header || word(0) < 0 || word(0) > words.size() - header ||
      word(1) != form.count)
    input.fail("the header of the threshold encoding does not fit its record");
  const Array entries = as_dtype(words(slice(header, header + word(0))), int64);
  if (any((entries == 0) | (abs(entries) > form.count)))
    input.fail("the threshold encoding has a position outside its ", form.count, " elements");
  Array x = zeros({form.count}, {dtype, Device{}});
  add_at(x, {abs(entries) - 1}, as_dtype(sign(entries) * std::bit_cast<float>(word(2)), dtype));
  return x;
}

}  // namespace

Array read_compressed(Input& input, const Compressed& form) {
  using Narrowing = std::pair<std::string_view, DType>;
  constexpr std::array<Narrowing, 5> narrowings = {{{"FLOAT16", float16},
                                                    {"FLOAT8", uint8},
                                                    {"INT8", int8},
                                                    {"UINT8", uint8},
                                                    {"INT16", int16}}};
  if (form.count < 0) input.fail("a record cannot have ", form.count, " elements");
  if (form.codec == "GZIP") return read_gzipped(input, form);
  const DType dtype = original_dtype(input, form);
  // NOOP gives its packed size as 0, so that is not checked.
  if (form.codec == "NOOP") return read_elements(input, {dtype, {form.count}});
  if (form.codec == "THRESHOLD" || form.codec == "FTHRESHOLD")
    return read_threshold(input, form, dtype);
  const auto* const narrowing = std::ranges::find(narrowings, form.codec, &Narrowing::first);
  if (narrowing == narrowings.end()) input.refuse("it has the unknown codec ", quote(form.codec));
  const Array narrow = read_elements(input, {narrowing->second, {form.count}});
  if (narrow.nbytes() != form.packed_bytes)
    input.fail(form.count, " elements of ", form.codec, " cannot have ", form.packed_bytes,
               " bytes");
  return form.codec == "FLOAT8" ? take(float8_values(dtype), narrow) : as_dtype(narrow, dtype);
}

}  // namespace ndfuse::io::nd4j
