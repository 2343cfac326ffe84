#pragma once

#include "functions/io/input.hpp"

namespace ndfuse::io {

bool starts_as_safetensors(Input& input);
Archive read_safetensors(InputFile& file, const LoadOptions& options);
void write_safetensors(const std::filesystem::path& path, const Archive& archive);

}  // namespace ndfuse::io
