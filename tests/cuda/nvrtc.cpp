// NVRTC's interface over the host compiler. A "cubin" is a shared object, and "PTX" the same in
// hex.
#include <dlfcn.h>
#include <fcntl.h>
#include <nvrtc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <sstream>
#include <vector>

#include "image.hpp"

namespace fs = std::filesystem;

struct _nvrtcProgram {  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming):
                        // NVRTC's
  std::string source;
  std::map<std::string, std::string> headers;
  std::string log;
  std::string object;
};

namespace {

fs::path own_folder() {
  Dl_info info = {};
  dladdr(reinterpret_cast<void*>(&own_folder), &info);
  return fs::path(info.dli_fname).parent_path();
}

std::string read(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

/// Exports each kernel's entry and parameters. Only those declared extern "C" can be found by name.
std::string exports_of(const std::string& source, const std::string& architecture) {
  std::string exports =
      "\n#line 1 \"exports\"\nextern \"C\" const char stand_in_architecture[] = \"" + architecture +
      "\";\n";
  constexpr std::string_view start = "extern \"C\" __global__ void ";
  for (std::size_t at = source.find(start); at != std::string::npos; at = source.find(start, at)) {
    at += start.size();
    if (source.compare(at, 17, "__launch_bounds__") == 0) at = source.find(") ", at) + 2;
    const std::string name = source.substr(at, source.find('(', at) - at);
    exports.append("extern \"C\" const stand_in::Kernel stand_in_").append(name);
    exports.append(" = stand_in::Entry<").append(name).append(">::kernel;\n");
  }
  return exports;
}

bool run(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return status == 0 && waitpid(child, &status, 0) == child && status == 0;
}

nvrtcResult copy_out(const std::string& contents, char* out, std::size_t terminator) {
  std::copy_n(contents.c_str(), contents.size() + terminator, out);
  return NVRTC_SUCCESS;
}

nvrtcResult size_out(std::size_t size, std::size_t* out) {
  *out = size;
  return NVRTC_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVRTC's
const char* nvrtcGetErrorString(nvrtcResult /*result*/) { return "NVRTC_ERROR_COMPILATION"; }

/// No real version, and another for each shim, so that no cache mixes their output up.
nvrtcResult nvrtcVersion(int* major, int* minor) {
  const std::string shim =
      read(own_folder() / "kernel_shim.hpp") + read(own_folder() / "kernel_interface.hpp");
  *major = 0;
  *minor = static_cast<int>(std::hash<std::string>()(shim) % 1'000'000'000);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int count, const char* const* texts, const char* const* names) {
  *program = new _nvrtcProgram{source, {}, {}, {}};
  for (int i = 0; i < count; ++i) (*program)->headers[names[i]] = texts[i];
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  *program = nullptr;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  std::string pattern = fs::temp_directory_path() / "stand-in-XXXXXX";
  const fs::path folder = mkdtemp(pattern.data());
  for (const auto& [name, contents] : program->headers) {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << contents;
  }
  // A misaligned access faults on a GPU, so it traps here.
  std::vector<std::string> command = {"g++",
                                      "-std=c++20",
                                      "-pipe",
                                      "-w",
                                      "-fPIC",
                                      "-shared",
                                      "-nostdinc",
                                      "-nostdlib",
                                      "-fno-exceptions",
                                      "-fno-gnu-unique",
                                      "-fno-strict-aliasing",
                                      "-ffp-contract=off",
                                      "-fsanitize=alignment,signed-integer-overflow",
                                      "-fsanitize-undefined-trap-on-error",
                                      "-Wl,-Bsymbolic",
                                      "-I",
                                      folder,
                                      "-include",
                                      own_folder() / "kernel_shim.hpp",
                                      "-xc++",
                                      folder / "source.cu",
                                      "-o",
                                      folder / "object"};
  std::string architecture;
  for (const std::string_view option : std::span(options, count)) {
    if (option.starts_with("--gpu-architecture="))
      architecture = option.substr(option.find('=') + 1);
    if (option.starts_with("-D")) command.emplace_back(option);
  }
  std::ofstream(folder / "source.cu")
      << program->source << exports_of(program->source, architecture);
  const bool compiled = run(command, folder / "log");
  program->log = read(folder / "log");
  program->object = read(folder / "object");
  fs::remove_all(folder);
  return compiled ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* size) {
  return size_out(program->log.size() + 1, size);
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  return copy_out(program->log, log, 1);
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* size) {
  return size_out(stand_in::as_ptx(program->object).size() + 1, size);
}
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* ptx) {
  return copy_out(stand_in::as_ptx(program->object), ptx, 1);
}
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  return size_out(program->object.size(), size);
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  return copy_out(program->object, cubin, 0);
}
// NOLINTEND(readability-identifier-naming)
