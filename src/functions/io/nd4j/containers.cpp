// Chooses among ND4J's formats, and reads the files that hold several streams: DataSets, streams
// end to end, and DL4J's models with their normalizers.
#include "functions/io/archive.hpp"
#include "functions/io/nd4j/nd4j.hpp"
#include "functions/io/nd4j/records.hpp"
#include "ndfuse/creation.hpp"

namespace ndfuse::io::nd4j {
namespace {

/// A DataSet starts with a byte of these flags, and then has the arrays that they name.
enum Flag : std::uint8_t {
  features = 1,
  labels = 2,
  labels_are_features = 4,
  features_mask = 8,
  labels_mask = 16,
  metadata = 32,
};

bool starts_as_data_set(Input& input) {
  const std::string_view start = input.peek(3 + current_mode.size());
  return !start.empty() && start[0] > 0 && start[0] < 2 * metadata &&
         starts_record(start.substr(1));
}

Archive read_data_set(Input& input, const LoadOptions& options) {
  const auto flags = input.read_number<std::uint8_t>(std::endian::big, "the flags");
  ArchiveBuilder archive(input.name(), options);
  const auto read_if = [&](Flag flag, const char* name) {
    if ((flags & flag) == 0) return Array();
    Array x = read_stream(input);
    archive.add(name, [&] { return x; });
    return x;
  };
  Array first = read_if(features, "features");
  read_if(labels, "labels");
  if ((flags & labels_are_features) != 0) archive.add("labels", [&] { return first; });
  read_if(features_mask, "features_mask");
  read_if(labels_mask, "labels_mask");
  if ((flags & metadata) != 0) {
    if (input.read_text(4, "the metadata") != std::string_view("\xac\xed\0\5", 4))
      input.fail("the metadata is no Java object");
    archive.add("metadata", [&]() -> Array { input.refuse("its metadata is a Java object"); });
  } else {
    input.require_end("the DataSet");
  }
  return archive.finish();
}

Loaded read_streams(Input& input, const LoadOptions& options) {
  Array x = read_stream(input);
  if (input.left() == 0) return x;
  ArchiveBuilder archive(input.name(), options);
  for (std::int64_t index = 0;; ++index) {
    archive.add(text("arr_", index), [&] { return x; });
    if (input.left() == 0) return archive.finish();
    x = read_stream(input);
  }
}

/// The statistics by which a model's input is scaled: the mean and deviation, or the least and
/// greatest value, of the features and perhaps of the labels.
Archive read_normalizer(Input& input) {
  const bool has_header = input.peek(12) == text('\0', '\12', "NORMALIZER");
  if (has_header) input.read_text(16, "the header");
  const std::string kind = has_header ? read_string(input, "the kind") : "";
  if (kind != "STANDARDIZE" && kind != "MIN_MAX") input.refuse("it is no normalizer of arrays");
  const bool has_labels = input.read_number<std::uint8_t>(std::endian::big, "the flag") != 0;
  const bool is_range = kind == "MIN_MAX";
  Archive arrays;
  if (is_range)
    arrays.add("target_range", read_elements(input, {float64, {2}, Order::c, std::endian::big}));
  for (const std::string prefix : {"", "label_"}) {
    if (!prefix.empty() && !has_labels) break;
    arrays.add(prefix + (is_range ? "min" : "mean"), read_stream(input));
    arrays.add(prefix + (is_range ? "max" : "std"), read_stream(input));
  }
  return arrays;
}

Array read_member(const ZipReader& zip, const std::string& name) {
  Array x = empty({0}, {float32, Device{}});
  zip.read(name, [&](Input& input) {
    const bool must_be_array = name == "coefficients.bin" || name == "updaterState.bin";
    if (!must_be_array && !starts_as_stream(input)) input.refuse("it is not an array");
    // A model with no parameters has an empty member.
    if (input.left() > 0) x = read_stream(input);
    input.require_end("the array");
  });
  return x;
}

}  // namespace

bool starts_as_any(Input& input) {
  return starts_as_text(input) || starts_as_serde(input) || starts_as_data_set(input) ||
         starts_as_stream(input);
}

Loaded read_any(InputFile& file, const LoadOptions& options) {
  if (starts_as_serde(file)) return read_serde(file);
  if (starts_as_data_set(file)) return read_data_set(file, options);
  if (starts_as_stream(file)) return read_streams(file, options);
  if (starts_as_text(file)) return read_text(file.name());
  file.fail("it is cut short, or does not start as ND4J's files do");
}

bool is_model(const ZipReader& zip) {
  return zip.has("coefficients.bin") ||
         (zip.has("configuration.json") && zip.has("noParams.marker"));
}

Archive read_model(const ZipReader& zip, const LoadOptions& options) {
  ArchiveBuilder archive(zip.path(), options);
  for (const std::string& member : zip.names()) {
    const std::string name = member.substr(0, member.size() - (member.ends_with(".bin") ? 4 : 0));
    zip.load_or_refuse(member, name, archive, [&] {
      if (member == "normalizer.bin") {
        zip.read(member, [&](Input& input) {
          for (const Archive::Member& each : read_normalizer(input))
            archive.add("normalizer/" + each.first, [&] { return each.second; });
        });
      } else if (archive.wants(name)) {
        Array x = read_member(zip, member);
        archive.add(name, [&] { return x; });
      }
    });
  }
  return archive.finish();
}

}  // namespace ndfuse::io::nd4j
