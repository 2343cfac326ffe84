// The public `cuda::Module`: loads the application's source, PTX or cubin onto a GPU, and looks up
// its kernels and their parameters.
#include "functions/cuda_api/module.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "devices/cuda/codegen/nvrtc.hpp"
#include "functions/cuda_api/image.hpp"
#include "functions/cuda_api/jit_report.hpp"
#include "functions/cuda_api/streams.hpp"
#include "ndfuse/error.hpp"
#include "primitives/invoke.hpp"

namespace ndfuse::cuda {
namespace {

using devices::cuda::driver;
using devices::cuda::Status;

/// `JitOptions` as the driver takes them: an array of keys, and one of `void*` slots. A number is
/// stored in its slot itself, and not pointed to.
class DriverOptions : Noncopyable {
 public:
  explicit DriverOptions(const JitOptions& given) {
    for (const JitOption option : given.keys()) {
      const JitValue value = given.get(option).value_or(false);
      const auto key = static_cast<CUjit_option>(option);
      if (const auto* number = std::get_if<std::int64_t>(&value)) add(key, *number);
      if (const auto* buffer = std::get_if<Bytes>(&value)) {
        std::vector<char>& log = option == JitOption::info_log_buffer ? info_log_ : error_log_;
        log.resize(std::max(log.size(), buffer->size()));
      }
      // `target_from_context` acts by being present, whatever its value, so if false it is left
      // out.
      const auto* flag = std::get_if<bool>(&value);
      if (flag != nullptr && (*flag || option != JitOption::target_from_context))
        add(key, *flag ? 1 : 0);
    }
    add(CU_JIT_INFO_LOG_BUFFER, std::bit_cast<std::uintptr_t>(info_log_.data()));
    add(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, info_log_.size() - 1);
    add(CU_JIT_ERROR_LOG_BUFFER, std::bit_cast<std::uintptr_t>(error_log_.data()));
    add(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error_log_.size() - 1);
    // cuda.h says that the driver overwrites the slot with the time, but much code passes a float's
    // address there. An address serves either way, and `load` sees which of the two happened.
    add(CU_JIT_WALL_TIME, std::bit_cast<std::uintptr_t>(&milliseconds_));
  }

  Status load(devices::cuda::LoadedModule& module, const std::string& image, JitOptions& given) {
    const Status status = module.load(image, keys_, values_);
    if (values_.back() != &milliseconds_)
      std::memcpy(&milliseconds_, static_cast<const void*>(&values_.back()), sizeof milliseconds_);
    JitReport{info_log_.data(), error_log_.data(), milliseconds_}.write_to(given);
    if (const auto at = std::ranges::find(keys_, CU_JIT_THREADS_PER_BLOCK); at != keys_.end()) {
      const auto aimed_at =
          static_cast<unsigned>(std::bit_cast<std::uintptr_t>(values_[at - keys_.begin()]));
      given.set(JitOption::threads_per_block, std::int64_t{aimed_at});
    }
    return status;
  }

 private:
  static constexpr std::size_t least_log_bytes = 65536;

  void add(CUjit_option key, std::uintptr_t value) {
    keys_.push_back(key);
    values_.push_back(std::bit_cast<void*>(value));
  }

  std::vector<CUjit_option> keys_;
  std::vector<void*> values_;
  std::vector<char> info_log_ = std::vector<char>(least_log_bytes);
  std::vector<char> error_log_ = std::vector<char>(least_log_bytes);
  float milliseconds_ = 0;
};

std::shared_ptr<const detail::ModuleState> load(const std::string& image, const std::string& ptx,
                                                const ModuleOptions& options) {
  auto module = std::make_shared<detail::ModuleState>(gpu_for("Module", options.device));
  module->ptx = ptx;
  JitOptions defaults;
  JitOptions& jit = options.jit != nullptr ? *options.jit : defaults;
  const Status status = DriverOptions(jit).load(*module, image, jit);
  constexpr std::array faults_of_the_code = {
      CUDA_ERROR_INVALID_PTX, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, CUDA_ERROR_INVALID_IMAGE,
      CUDA_ERROR_INVALID_SOURCE, CUDA_ERROR_NO_BINARY_FOR_GPU};
  if (std::ranges::count(faults_of_the_code, status.code) != 0)
    raise(CompileError(status.message(), jit.error_log()));
  status.check();
  return module;
}

}  // namespace

Module Module::from_source(const std::string& source, const ModuleOptions& options) {
  const ApiCall call("Module::from_source");
  const std::string& target = gpu_for("Module", options.device).architecture();
  devices::cuda::Compiled compiled;
  try {
    compiled = devices::cuda::compile(source, target, options.flags);
  } catch (const CompileError& error) {
    if (options.jit != nullptr)
      JitReport{.info_log = "", .error_log = error.log()}.write_to(*options.jit);
    throw;
  }
  // The driver's options act on PTX only.
  return Module(
      load(options.jit != nullptr ? compiled.ptx : compiled.cubin, compiled.ptx, options));
}

Module Module::from_ptx(const std::string& ptx, const ModuleOptions& options) {
  const ApiCall call("Module::from_ptx");
  if (ptx.find('\0') < ptx.find_last_not_of('\0'))
    fail<FormatError>("PTX is text, and this has NUL bytes");
  return Module(load(ptx, ptx, options));
}

Module Module::from_cubin(std::span<const std::byte> cubin, const ModuleOptions& options) {
  const ApiCall call("Module::from_cubin");
  return Module(load(checked_cubin(cubin), "", options));
}

Device Module::device() const noexcept { return state_->gpu().device(); }

Kernel Module::kernel(const std::string& name) const {
  auto kernel = std::make_shared<detail::KernelState>(state_, name, state_->function(name.c_str()));
  if (kernel->function == nullptr) {
    fail<ArgumentError>("the module has no kernel ", quote(name),
                        R"(; is it declared extern "C"?)");
  }
  const devices::cuda::Current current(state_->gpu().context());
  // Ask for one parameter after another, until the driver refuses the index.
  while (true) {
    std::size_t offset = 0;
    std::size_t size = 0;
    const Status status = NDFUSE_TRY(driver, cuFuncGetParamInfo, kernel->function,
                                     kernel->parameter_sizes.size(), &offset, &size);
    if (status.code == CUDA_ERROR_INVALID_VALUE) break;
    status.check();
    kernel->parameter_sizes.push_back(static_cast<std::int64_t>(size));
  }
  kernel->parameter_kinds = parameter_kinds(state_->ptx, name);
  kernel->parameter_kinds.resize(kernel->parameter_sizes.size(), ParameterKind::unknown);
  return Kernel(std::move(kernel));
}

}  // namespace ndfuse::cuda
