// Moves elements between files and arrays, and swaps their bytes where the byte orders differ.
#include "functions/io/elements.hpp"

#include "functions/array/common.hpp"
#include "functions/io/progress.hpp"

namespace ndfuse::io {
namespace {

constexpr std::int64_t piece_bytes = std::int64_t{4} << 20U;

template <class Word, class Swap>
void swap_words(const Array& x, Swap swap) {
  auto* const first = reinterpret_cast<Word*>(evaluated_data(x));
  std::transform(first, first + (x.nbytes() / sizeof(Word)), first, swap);
}

void swap_bytes(const Array& x) {
  const std::int64_t word = itemsize(real_part(x.dtype()));
  if (word == 2) swap_words<std::uint16_t>(x, [](auto bits) { return __builtin_bswap16(bits); });
  if (word == 4) swap_words<std::uint32_t>(x, [](auto bits) { return __builtin_bswap32(bits); });
  if (word == 8) swap_words<std::uint64_t>(x, [](auto bits) { return __builtin_bswap64(bits); });
}

std::string describe(const Elements& form) {
  return text(form.dtype, " data of shape ", form.shape);
}

}  // namespace

std::int64_t bytes_of(const Input& input, const Elements& form) {
  return blaming(input.name(), [&] {
    return checked_size("the header", form.shape, form.dtype) * itemsize(form.dtype);
  });
}

Array read_elements(Input& input, const Elements& form) {
  const std::int64_t bytes = bytes_of(input, form);
  input.require(bytes, describe(form));
  Array x = empty(form.shape, {.dtype = form.dtype, .device = Device{}, .order = form.order});
  input.read(evaluated_data(x), bytes, "the data");
  make_native(x, form.byte_order);
  return x;
}

Array read_or_map(InputFile& file, const Elements& form) {
  const std::optional<MmapMode> mode = file.mmap_mode();
  const std::int64_t bytes = bytes_of(file, form);
  const std::int64_t word = itemsize(real_part(form.dtype));
  if (!mode || bytes == 0) return read_elements(file, form);
  const bool read_only = mode == MmapMode::read_only;
  if (file.position() % word != 0 || (word > 1 && form.byte_order != std::endian::native)) {
    if (mode == MmapMode::read_write)
      file.fail("data that is big-endian or not aligned cannot be mapped for writing");
    const Array x = read_elements(file, form);
    return view_of(x, layout_of(x), read_only);
  }
  const std::shared_ptr<std::byte> data = file.map(bytes, describe(form));
  return make_array(graph::adopt({}, data.get(), form.dtype, data, bytes),
                    {form.shape, dense_strides(form.shape, form.order)}, read_only);
}

void make_native(const Array& x, std::endian order) {
  if (order != std::endian::native) swap_bytes(x);
  if (x.dtype() != bool_) return;
  for (std::byte& byte : std::span(evaluated_data(x), x.size()))
    byte = std::min(byte, std::byte{1});
}

Pieces::Pieces(Array x, std::endian order)
    : whole_(std::move(x)),
      order_(order),
      boxes_(whole_.shape(), leading_box(whole_.shape(), piece_bytes / itemsize(whole_.dtype()))) {}

std::span<const std::byte> Pieces::next() {
  piece_ = {};
  Stage::reach(taken_, boxes_.count());
  if (taken_ == boxes_.count()) return {};
  const Array part = part_of(whole_, boxes_[taken_++]);
  const bool swaps = order_ != std::endian::native;
  piece_ = on_device(swaps ? cast_copy(part, part.dtype(), Order::c) : dense(part), {});
  if (swaps) swap_bytes(piece_);
  require_untraced("save", piece_);
  return {evaluated_data(piece_), static_cast<std::size_t>(piece_.nbytes())};
}

void write_elements(OutputFile& file, const Array& x, std::endian order) {
  file.expect(x.nbytes());
  Pieces pieces(x, order);
  for (auto bytes = pieces.next(); !bytes.empty(); bytes = pieces.next())
    file.write(bytes.data(), std::ssize(bytes));
}

}  // namespace ndfuse::io
