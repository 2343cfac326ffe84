// The safetensors format: the length of a JSON header, that header, and then the bytes of each
// named array. `load` and `save` come here.
#pragma once

#include "functions/io/input.hpp"

namespace ndfuse::io {

bool starts_as_safetensors(Input& input);
Archive read_safetensors(InputFile& file, const LoadOptions& options);
void write_safetensors(const std::filesystem::path& path, const Archive& archive);

}  // namespace ndfuse::io
