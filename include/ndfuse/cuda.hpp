// GPUs, their streams, and compiling and launching the application's own CUDA kernels.

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ndfuse/access.hpp"
#include "ndfuse/context.hpp"
#include "ndfuse/jit_options.hpp"

// Where a device is optional, the default GPU is used: the context's default device if that is a
// GPU, and otherwise the first GPU.
namespace ndfuse::cuda {

/// Returns the number of GPUs, which is 0 if there is no driver for CUDA 12 or later.
NDFUSE_API int device_count();
/// Returns why ndfuse cannot compute on a GPU, such as a driver that is too old or a compiler that
/// is missing, or nothing if it can. It opens the GPU, and compiles an empty kernel for it.
NDFUSE_API std::optional<std::string> why_unusable(std::optional<Device> device = std::nullopt);
/// Has NVIDIA's libraries be looked for under `folder` before the usual places. It may be the
/// folder that holds them, the root of a toolkit or of a conda environment, or pip's folder
/// `nvidia`. A library that is already in use stays so.
NDFUSE_API void add_search_path(const std::string& folder);

/// Returns the product name of a GPU. Throws `DeviceError` if there is no such GPU.
NDFUSE_API std::string device_name(std::optional<Device> device = std::nullopt);
/// Returns the architecture of a GPU, such as "sm_90". Throws `DeviceError` if there is no such
/// GPU.
NDFUSE_API std::string architecture(std::optional<Device> device = std::nullopt);

/// Waits for all work that is queued on a GPU. It does not compute pending arrays; `eval` does.
/// Throws `DeviceError` if there is no such GPU.
NDFUSE_API void synchronize(std::optional<Device> device = std::nullopt);

/// A `CUstream` or `cudaStream_t` as a number. 0 and 1 are the legacy default stream.
using StreamHandle = std::uintptr_t;

/// Returns the stream on which this thread's context queues its work for a GPU. Throws
/// `DeviceError` if there is no such GPU.
NDFUSE_API StreamHandle stream(std::optional<Device> device = std::nullopt);

/// Makes this thread's context queue its work on the application's `stream`, after the work already
/// queued. Pass `none` to return to the context's own stream, and do so before destroying yours.
/// CUDA's per-thread stream throws `ArgumentError`.
NDFUSE_API void set_stream(std::optional<StreamHandle> stream,
                           std::optional<Device> device = std::nullopt);

/// Returns the device address of `x`, as `ndfuse::borrow` does, but makes `stream` wait for the
/// array's work instead of the host. With no stream, nothing waits. Throws `DeviceError` unless `x`
/// is on a GPU.
NDFUSE_API std::shared_ptr<void> borrow_on(const Array& x, Access access,
                                           std::optional<StreamHandle> stream);

/// Options of `compile`.
struct CompileOptions {
  /// The architecture to compile for, such as "sm_90". If it is given, no GPU is needed. The
  /// default is that of the default GPU.
  std::optional<std::string> architecture = std::nullopt;
  /// Extra flags for NVRTC, such as "-DSIZE=4" or "-I/usr/local/cuda/include".
  std::vector<std::string> flags = {};
};

/// The output of `compile`.
struct Binary {
  /// The PTX text, for `Module::from_ptx` or `Linker::add_ptx`.
  std::string ptx;
  /// The machine code, for `Module::from_cubin`.
  Bytes cubin;
  /// The compiler's warnings.
  std::string log;
};

/// Compiles CUDA C++ to PTX and a cubin with NVRTC. Throws `CompileError`, with the compiler's log,
/// if the source does not compile, and `DeviceError` if NVRTC is missing.
NDFUSE_API Binary compile(const std::string& source, const CompileOptions& options = {});

/// Links CUDA source, PTX and cubins into one cubin, with nvJitLink.
class NDFUSE_API Linker {
 public:
  /// Makes an empty linker for `architecture`, such as "sm_90", which needs no GPU. The default is
  /// that of the default GPU. A malformed name throws `ArgumentError`.
  explicit Linker(std::optional<std::string> architecture = std::nullopt);

  /// Compiles CUDA C++ with the NVRTC `flags`, adds it, and returns this linker. Throws
  /// `CompileError` if the source does not compile.
  Linker& add_source(const std::string& source, std::vector<std::string> flags = {});
  /// Adds PTX text, and returns this linker.
  Linker& add_ptx(std::string ptx);
  /// Adds a cubin that was compiled as relocatable, and returns this linker. Throws `FormatError`
  /// if the bytes are not a whole cubin.
  Linker& add_cubin(std::span<const std::byte> cubin);

  /// Returns the linked cubin, and writes the logs and the time taken into `options`. Throws
  /// `CompileError`, with the log, if linking fails, and `ArgumentError` if nothing was added or an
  /// option does not apply to linking.
  Bytes link(JitOptions& options) const;
  /// Returns the cubin, linked with default options. Throws `CompileError`, with the log, if
  /// linking fails, and `ArgumentError` if nothing was added.
  Bytes link() const;

 private:
  struct Unit {
    bool is_ptx;
    std::string contents;
  };

  std::string architecture_;
  std::vector<Unit> units_;
};

/// One argument of a kernel: an array or a number.
class KernelArgument {
 public:
  /// Passes the address of the first element of `array`, which must be contiguous. Unless the array
  /// is read-only, the kernel is assumed to write it; see `input`.
  KernelArgument(Array array) noexcept : array_(std::move(array)) {}
  /// Passes `value`, whose type must be that of the kernel's parameter.
  template <Element T>
  KernelArgument(T value) noexcept : scalar_(value), dtype_(dtype_of<T>) {}
  /// Passes `value` as `dtype`. With `none`, passes it as the integer, real or complex type that
  /// has the size of the kernel's parameter.
  KernelArgument(const Scalar& value, std::optional<DType> dtype) noexcept
      : scalar_(value), dtype_(dtype) {}

 private:
  friend class Kernel;

  std::optional<Array> array_;
  Scalar scalar_ = false;
  std::optional<DType> dtype_;
};

/// Returns a read-only view of `x`, to tell a launch that the kernel only reads it. Pending results
/// that depend on `x` then need not be computed before the launch.
NDFUSE_API View input(const Array& x);

/// The launch configuration of a kernel.
struct LaunchOptions {
  /// The number of blocks, as one to three lengths. A grid with no blocks runs nothing.
  Dims grid = {1};
  /// The number of threads in a block, as one to three lengths, with at most 1024 in all.
  Dims block = {1};
  /// The bytes of dynamic shared memory for each block.
  std::int64_t shared_bytes = 0;
};

namespace detail {
struct KernelState;
struct ModuleState;
}  // namespace detail

/// A kernel from `Module::kernel`. It keeps its module loaded.
class NDFUSE_API Kernel {
 public:
  /// Queues the kernel on the stream of this thread's context. It runs after the work that its
  /// arrays depend on, and after any work that needs the old values of the arrays that it writes.
  ///
  /// Throws `ArgumentError` for an invalid grid or block, the wrong number of arguments, or an
  /// array that is not contiguous. Throws `DTypeError` for an argument of the wrong size, or for an
  /// integer in place of a real or the reverse. A module loaded from a cubin records only sizes.
  void launch(const LaunchOptions& options, std::span<const KernelArgument> arguments) const;

  /// Calls `launch` with the arguments written out:
  /// `scale({.grid = {4}, .block = {256}}, x, 3.0F)`.
  template <class... Arguments>
  void operator()(const LaunchOptions& options, const Arguments&... arguments) const {
    launch(options, std::array<KernelArgument, sizeof...(Arguments)>{KernelArgument(arguments)...});
  }

 private:
  friend class Module;

  explicit Kernel(std::shared_ptr<const detail::KernelState> state) noexcept
      : state_(std::move(state)) {}

  std::shared_ptr<const detail::KernelState> state_;
};

/// Options for loading a `Module`.
struct ModuleOptions {
  /// The GPU to load on. The default is the context's if that is a GPU, and otherwise the first.
  std::optional<Device> device = std::nullopt;
  /// Options for the driver's compiler, which writes its logs and outputs back into them. They have
  /// no effect on a cubin, which is already compiled.
  JitOptions* jit = nullptr;
  /// Extra flags for NVRTC. Only `Module::from_source` uses them.
  std::vector<std::string> flags = {};
};

/// CUDA code that is loaded on one GPU.
class NDFUSE_API Module {
 public:
  /// Compiles CUDA C++ and loads it. Throws `CompileError`, with the log, if it does not compile.
  static Module from_source(const std::string& source, const ModuleOptions& options = {});
  /// Compiles PTX text and loads it. Throws `CompileError`, with the log, if it does not compile,
  /// and `FormatError` if the text contains NUL bytes.
  static Module from_ptx(const std::string& ptx, const ModuleOptions& options = {});
  /// Loads a cubin. Throws `FormatError` if the bytes are not a whole cubin, and `CompileError` if
  /// the driver rejects the code.
  static Module from_cubin(std::span<const std::byte> cubin, const ModuleOptions& options = {});

  /// Returns the GPU on which the module is loaded.
  Device device() const noexcept;
  /// Returns the kernel called `name`, or throws `ArgumentError` if there is none. Declare the
  /// kernel `extern "C"` so that its name is not mangled.
  Kernel kernel(const std::string& name) const;

 private:
  explicit Module(std::shared_ptr<const detail::ModuleState> state) noexcept
      : state_(std::move(state)) {}

  std::shared_ptr<const detail::ModuleState> state_;
};

}  // namespace ndfuse::cuda
