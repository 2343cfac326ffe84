#include "ndfuse/compression.hpp"

#include "define.hpp"

namespace ndfuse::python {

template <>
struct Names<Codec> {
  static constexpr auto option = "codec";
  static constexpr std::array all = {"zstd", "lz4"};
};

template <>
struct Names<Lossy> {
  static constexpr auto option = "lossy";
  static constexpr std::array all = {"none", "float16", "int8"};
};

namespace {

using Word = const std::optional<std::string>&;

CompressOptions options_from(Codec codec, int level, Word lossy) {
  return {codec, level, Converted<Lossy>(lossy.value_or("none")).value};
}

}  // namespace

void bind_compression(nb::module_& module) {
  const CompressOptions defaults;
  define(
      module, "compress",
      [](const Viewed& x, Codec codec, int level, Word lossy) {
        return View(compress(x, options_from(codec, level, lossy)));
      },
      "x"_a, nb::kw_only(), "codec"_a = to_string(defaults.codec), "level"_a = defaults.level,
      "lossy"_a = nb::none(),
      "A read-only array of kind 'compressed', which every function takes, and passes decode a "
      "block "
      "at a time. `lossy` may be 'float16' or 'int8'.");
  module.def(
      "compression_info",
      [](const Array& x) {
        const CompressionInfo info = compression_info(x);
        return nb::module_::import_("ndfuse.results")
            .attr("CompressionInfo")(
                to_string(info.codec),
                info.lossy == Lossy::none ? none : std::optional(to_string(info.lossy)),
                info.compressed_bytes, info.max_error);
      },
      "x"_a, nb::sig("def compression_info(x: Array) -> ndfuse.results.CompressionInfo"),
      "How a compressed array is kept, the memory that it takes, and its greatest error.");

  nb::class_<Compressor> type(module, "Compressor", "Builds a compressed array piece by piece.");
  type.def(
      "__init__",
      [](Compressor* self, const std::string& codec, int level, Word lossy) {
        new (self) Compressor(options_from(Converted<Codec>(codec).value, level, lossy));
      },
      nb::kw_only(), "codec"_a = to_string(defaults.codec), "level"_a = defaults.level,
      "lossy"_a = nb::none());
  define(
      type, "append", [](Compressor& self, const Array& x) { self.append(x); }, "x"_a,
      "Joins `x` on along the first axis.");
  define(
      type, "finish", [](Compressor& self) { return self.finish(); },
      "All that was appended. The compressor then starts afresh.");
}

}  // namespace ndfuse::python
