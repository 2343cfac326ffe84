// The public `cuda::compile` and `Linker`, on NVRTC and nvJitLink. Given an architecture, neither
// needs a GPU.
#include <nvJitLink.h>

#include "core/profiler.hpp"
#include "devices/cuda/codegen/nvrtc.hpp"
#include "functions/cuda_api/image.hpp"
#include "functions/cuda_api/jit_report.hpp"
#include "functions/cuda_api/streams.hpp"
#include "ndfuse/cuda.hpp"
#include "ndfuse/error.hpp"
#include "primitives/invoke.hpp"

namespace ndfuse::cuda {
namespace {

using devices::cuda::Status;

std::string describe(int status) {
  constexpr std::array names = {"success",       "an unknown option",   "no architecture",
                                "invalid input", "PTX did not compile", "NVVM did not compile"};
  return std::cmp_less(status, names.size()) ? names.at(status) : "the units do not link";
}

constinit devices::cuda::Library linker(devices::cuda::Component::nvjitlink, describe);

struct Destroy {
  void operator()(nvJitLinkHandle handle) const {
    devices::cuda::clean_up([&] { NDFUSE_CALL(linker, nvJitLinkDestroy, &handle); });
  }
};

/// The linker's flag that does what a driver's option would, or "" if none is needed.
std::string flag_for(JitOption option, const JitValue& value, const std::string& architecture) {
  if (value == JitValue(false)) return "";
  const auto* number = std::get_if<std::int64_t>(&value);
  switch (option) {
    case JitOption::wall_time:
    case JitOption::info_log_buffer:
    case JitOption::error_log_buffer:
    case JitOption::target_from_context: return "";
    case JitOption::max_registers: return text("-maxrregcount=", *number);
    case JitOption::optimization_level:
      return text("-Xptxas=-O", std::min<std::int64_t>(*number, 3));
    case JitOption::generate_debug_info: return "-g";
    case JitOption::log_verbose: return "-verbose";
    case JitOption::generate_line_info: return "-lineinfo";
    case JitOption::cache_mode:
      return *number == 0 ? "" : text("-Xptxas=-dlcm=", *number == 1 ? "cg" : "ca");
    case JitOption::position_independent_code: return "-Xptxas=--position-independent-code=true";
    case JitOption::min_cta_per_sm: return text("-Xptxas=--minnctapersm=", *number);
    case JitOption::max_threads_per_block: return text("-Xptxas=--maxntid=", *number);
    case JitOption::override_directive_values: return "-Xptxas=--override-directive-values";
    case JitOption::split_compile: return text("-split-compile=", *number);
    case JitOption::target:
      if (architecture == text("sm_", *number)) return "";
      fail<ArgumentError>("link: the option target is ", *number, ", and the linker is for ",
                          architecture);
    default:
      fail<ArgumentError>("link: the option ", to_string(option), " is for loading a module only");
  }
}

JitReport logs_of(nvJitLinkHandle handle) {
  JitReport report;
  std::size_t size = 0;
  NDFUSE_CALL(linker, nvJitLinkGetInfoLogSize, handle, &size);
  std::vector<char> log(size + 1);
  if (size > 0) NDFUSE_CALL(linker, nvJitLinkGetInfoLog, handle, log.data());
  report.info_log = log.data();
  NDFUSE_CALL(linker, nvJitLinkGetErrorLogSize, handle, &size);
  log.assign(size + 1, '\0');
  if (size > 0) NDFUSE_CALL(linker, nvJitLinkGetErrorLog, handle, log.data());
  report.error_log = log.data();
  return report;
}

}  // namespace

Binary compile(const std::string& source, const CompileOptions& options) {
  const ApiCall call("compile");
  const std::string target =
      options.architecture ? *options.architecture : gpu_for("compile", none).architecture();
  devices::cuda::Compiled compiled = devices::cuda::compile(source, target, options.flags);
  const auto cubin = std::as_bytes(std::span(compiled.cubin));
  return {std::move(compiled.ptx), {cubin.begin(), cubin.end()}, std::move(compiled.log)};
}

Linker::Linker(std::optional<std::string> architecture)
    : architecture_(architecture ? std::move(*architecture)
                                 : std::string(gpu_for("Linker", none).architecture())) {
  devices::cuda::check_architecture(architecture_);
}

Linker& Linker::add_source(const std::string& source, std::vector<std::string> flags) {
  flags.emplace_back("--relocatable-device-code=true");
  const CompileOptions options = {architecture_, std::move(flags)};
  return add_ptx(compile(source, options).ptx);
}

Linker& Linker::add_ptx(std::string ptx) {
  units_.push_back({true, std::move(ptx)});
  return *this;
}

Linker& Linker::add_cubin(std::span<const std::byte> cubin) {
  units_.push_back({false, checked_cubin(cubin)});
  return *this;
}

Bytes Linker::link() const {
  JitOptions defaults;
  return link(defaults);
}

Bytes Linker::link(JitOptions& options) const {
  const ApiCall call("link", std::ssize(units_));
  if (units_.empty()) fail<ArgumentError>("link: nothing has been added");
  std::vector<std::string> flags = {"-arch=" + architecture_, "-no-cache"};
  for (const JitOption option : options.keys()) {
    flags.push_back(flag_for(option, options.get(option).value_or(false), architecture_));
  }
  std::vector<const char*> arguments;
  for (const std::string& flag : flags) {
    if (!flag.empty()) arguments.push_back(flag.c_str());
  }

  // The linker keeps pointers to these names for its messages, so they must outlive it.
  std::vector<std::string> names(units_.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = text("unit ", i + 1);

  const double start = profiler::now();
  nvJitLinkHandle handle = nullptr;
  Status status = NDFUSE_TRY(linker, nvJitLinkCreate, &handle, arguments.size(), arguments.data());
  const std::unique_ptr<std::remove_pointer_t<nvJitLinkHandle>, Destroy> owner(handle);
  if (handle == nullptr) status.check();
  // nvJitLinkComplete can succeed after a unit has failed to be added, so stop at the first
  // failure.
  for (std::size_t i = 0; i < units_.size() && status.code == 0; ++i) {
    const auto& [is_ptx, contents] = units_[i];
    status = NDFUSE_TRY(linker, nvJitLinkAddData, handle,
                        is_ptx ? NVJITLINK_INPUT_PTX : NVJITLINK_INPUT_CUBIN, contents.c_str(),
                        contents.size() + (is_ptx ? 1 : 0), names[i].c_str());
  }
  if (status.code == 0) status = NDFUSE_TRY(linker, nvJitLinkComplete, handle);
  JitReport report = logs_of(handle);
  report.milliseconds = (profiler::now() - start) * 1e3;
  report.write_to(options);
  if (status.code != 0) raise(CompileError(status.message(), report.error_log));

  std::size_t size = 0;
  NDFUSE_CALL(linker, nvJitLinkGetLinkedCubinSize, handle, &size);
  Bytes cubin(size);
  NDFUSE_CALL(linker, nvJitLinkGetLinkedCubin, handle, cubin.data());
  return cubin;
}

}  // namespace ndfuse::cuda
