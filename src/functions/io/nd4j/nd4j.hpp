#pragma once

#include "functions/io/zip.hpp"

namespace ndfuse::io::nd4j {

/// `Nd4j.write`, of any generation.
bool starts_as_stream(Input& input);
Array read_stream(Input& input);
void write_stream(const std::filesystem::path& path, const Array& x);

bool starts_as_serde(Input& input);
Array read_serde(Input& input);

/// `Nd4j.writeTxt`
bool starts_as_text(Input& input);
Array read_text(const std::filesystem::path& path);

/// Any of those, or a DataSet. Several streams in one file give an archive.
bool starts_as_any(Input& input);
Loaded read_any(InputFile& file, const LoadOptions& options);

bool is_model(const ZipReader& zip);
Archive read_model(const ZipReader& zip, const LoadOptions& options);

}  // namespace ndfuse::io::nd4j
