// The calls into NVRTC that make up one compilation.
#include "devices/cuda/codegen/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <memory>

#include "devices/cuda/driver/library.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cuda {
namespace {

std::string describe(int status);

constinit Library nvrtc(Component::nvrtc, describe);

std::string describe(int status) {
  const auto name =
      reinterpret_cast<decltype(&nvrtcGetErrorString)>(nvrtc.symbol("nvrtcGetErrorString"));
  return name(static_cast<nvrtcResult>(status));
}

struct Destroy {
  void operator()(nvrtcProgram program) const {
    clean_up([&] { NDFUSE_CALL(nvrtc, nvrtcDestroyProgram, &program); });
  }
};

std::pair<int, int> version_of_nvrtc() {
  std::pair<int, int> version;
  NDFUSE_CALL(nvrtc, nvrtcVersion, &version.first, &version.second);
  return version;
}

void drop_terminator(std::string& contents) {
  contents.resize(std::min(contents.find('\0'), contents.size()));
}

}  // namespace

void check_architecture(std::string_view architecture) {
  if (!architecture.starts_with("sm_") || architecture.size() < 5 ||
      architecture.find_first_not_of("0123456789af", 3) != std::string_view::npos) {
    fail<ArgumentError>(R"(an architecture is named like "sm_90", not )", quote(architecture));
  }
}

Compiled compile(const std::string& source, std::string_view architecture,
                 std::vector<std::string> flags, std::span<const Header> headers) {
  check_architecture(architecture);
  if (source.find('\0') != std::string::npos)
    fail<ArgumentError>("CUDA source cannot have NUL bytes");
  std::vector<const char*> names(headers.size());
  std::vector<const char*> texts(headers.size());
  std::ranges::transform(headers, names.begin(), &Header::name);
  std::ranges::transform(headers, texts.begin(), &Header::text);
  // NVRTC opens libnvrtc-builtins through the loader's path. That fails if NVRTC itself was found
  // elsewhere, such as under CUDA_HOME, so load it from NVRTC's folder first.
  static constinit std::atomic<bool> has_builtins = false;
  if (!has_builtins) nvrtc.preload_beside("libnvrtc-builtins.so." + compiler_version());
  has_builtins = true;
  nvrtcProgram program = nullptr;
  NDFUSE_CALL(nvrtc, nvrtcCreateProgram, &program, source.c_str(), "source.cu",
              static_cast<int>(headers.size()), texts.data(), names.data());
  const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy> owner(program);

  // By default, NVRTC changes the whole process's stack limit, and from 12.9 on loads the driver.
  flags.insert(flags.begin(),
               {text("--gpu-architecture=", architecture), "--modify-stack-limit=false"});
  if (version_of_nvrtc() >= std::pair(12, 9)) flags.emplace_back("--no-cache");
  std::vector<const char*> options(flags.size());
  std::ranges::transform(flags, options.begin(), &std::string::c_str);
  const Status status = NDFUSE_TRY(nvrtc, nvrtcCompileProgram, program,
                                   static_cast<int>(options.size()), options.data());

  Compiled compiled;
  std::size_t size = 0;
  NDFUSE_CALL(nvrtc, nvrtcGetProgramLogSize, program, &size);
  compiled.log.resize(size);
  NDFUSE_CALL(nvrtc, nvrtcGetProgramLog, program, compiled.log.data());
  drop_terminator(compiled.log);
  if (status.code != NVRTC_SUCCESS) raise(CompileError(status.message(), compiled.log));

  NDFUSE_CALL(nvrtc, nvrtcGetPTXSize, program, &size);
  compiled.ptx.resize(size);
  if (size > 0) NDFUSE_CALL(nvrtc, nvrtcGetPTX, program, compiled.ptx.data());
  drop_terminator(compiled.ptx);
  NDFUSE_CALL(nvrtc, nvrtcGetCUBINSize, program, &size);
  compiled.cubin.resize(size);
  if (size > 0) NDFUSE_CALL(nvrtc, nvrtcGetCUBIN, program, compiled.cubin.data());
  return compiled;
}

std::string compiler_version() {
  const auto [major, minor] = version_of_nvrtc();
  return text(major, '.', minor);
}

}  // namespace ndfuse::devices::cuda
