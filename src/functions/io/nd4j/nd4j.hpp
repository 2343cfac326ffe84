// The files of ND4J, a Java array library, and the models of DL4J, which is built on it. They have
// no signature, so each `starts_as_` function goes by the structure of the first bytes.
#pragma once

#include "functions/io/zip.hpp"

namespace ndfuse::io::nd4j {

/// A *stream* is what `Nd4j.write` writes. That of any release can be read.
bool starts_as_stream(Input& input);
Array read_stream(Input& input);
void write_stream(const std::filesystem::path& path, const Array& x);

/// What ND4J's `BinarySerde` writes.
bool starts_as_serde(Input& input);
Array read_serde(Input& input);

/// What `Nd4j.writeTxt` writes.
bool starts_as_text(Input& input);
Array read_text(const std::filesystem::path& path);

/// Any of the three above, or a DataSet. Several streams in one file give an archive.
bool starts_as_any(Input& input);
Loaded read_any(InputFile& file, const LoadOptions& options);

/// Whether DL4J's `ModelSerializer` wrote the zip.
bool is_model(const ZipReader& zip);
Archive read_model(const ZipReader& zip, const LoadOptions& options);

}  // namespace ndfuse::io::nd4j
