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

// GPUs, their streams, and the application's own kernels. Where a device is optional, the default
// is the context's if that is a GPU, and otherwise the first GPU.
namespace ndfuse::cuda {

/// 0 if there is no driver.
NDFUSE_API int device_count();
NDFUSE_API std::string device_name(std::optional<Device> device = std::nullopt);
/// Such as "sm_90".
NDFUSE_API std::string architecture(std::optional<Device> device = std::nullopt);

/// Waits for all work that is queued on the device. It computes no pending array.
NDFUSE_API void synchronize(std::optional<Device> device = std::nullopt);

/// A `CUstream` or `cudaStream_t` as a number. 0 and 1 are the legacy default stream.
using StreamHandle = std::uintptr_t;

/// The stream on which this thread's context queues its work.
NDFUSE_API StreamHandle stream(std::optional<Device> device = std::nullopt);

/// Has this thread's context queue its work on the application's stream, after what it has queued
/// so far; or with none, on its own again. Do that before the stream is destroyed.
NDFUSE_API void set_stream(std::optional<StreamHandle> stream,
                           std::optional<Device> device = std::nullopt);

/// `ndfuse::borrow` for use on `stream`, which waits for the array's work in place of the host.
/// With no stream, nothing waits.
NDFUSE_API std::shared_ptr<void> borrow_on(const Array& x, Access access,
                                           std::optional<StreamHandle> stream);

struct CompileOptions {
  /// Such as "sm_90", which needs no GPU. The default is that of the default GPU.
  std::optional<std::string> architecture = std::nullopt;
  /// For NVRTC, such as "-DSIZE=4" or "-I/usr/local/cuda/include".
  std::vector<std::string> flags = {};
};

struct Binary {
  std::string ptx;
  Bytes cubin;
  /// The compiler's warnings.
  std::string log;
};

/// Compiles CUDA C++ with NVRTC. Throws a `CompileError` that has the compiler's log.
NDFUSE_API Binary compile(const std::string& source, const CompileOptions& options = {});

/// Joins units into a cubin with nvJitLink. For a named architecture it needs no GPU.
class NDFUSE_API Linker {
 public:
  explicit Linker(std::optional<std::string> architecture = std::nullopt);

  /// `flags` are for NVRTC.
  Linker& add_source(const std::string& source, std::vector<std::string> flags = {});
  Linker& add_ptx(std::string ptx);
  /// One that was compiled as relocatable.
  Linker& add_cubin(std::span<const std::byte> cubin);

  /// Both throw a `CompileError` that has the linker's log.
  Bytes link(JitOptions& options) const;
  Bytes link() const;

 private:
  struct Unit {
    bool is_ptx;
    std::string contents;
  };

  std::string architecture_;
  std::vector<Unit> units_;
};

/// One argument of a kernel.
class KernelArgument {
 public:
  /// The address of the first element of a contiguous array. Unless it is read-only, the kernel is
  /// taken to write it.
  KernelArgument(Array array) noexcept : array_(std::move(array)) {}
  /// A value of the parameter's own type.
  template <Element T>
  KernelArgument(T value) noexcept : scalar_(value), dtype_(dtype_of<T>) {}
  /// A value as `dtype`, or with none, as the integer, real or complex type of the parameter's
  /// size.
  KernelArgument(const Scalar& value, std::optional<DType> dtype) noexcept
      : scalar_(value), dtype_(dtype) {}

 private:
  friend class Kernel;

  std::optional<Array> array_;
  Scalar scalar_ = false;
  std::optional<DType> dtype_;
};

/// A read-only view of `x`. As a kernel's argument, it lets what else reads `x` stay pending.
NDFUSE_API View input(const Array& x);

struct LaunchOptions {
  /// One to three lengths each. A grid with no blocks runs nothing.
  Dims grid = {1};
  Dims block = {1};
  /// Of dynamic shared memory.
  std::int64_t shared_bytes = 0;
};

namespace detail {
struct KernelState;
struct ModuleState;
}  // namespace detail

/// A kernel of a module, which it keeps loaded.
class NDFUSE_API Kernel {
 public:
  /// Queues it on this thread's stream, after all that its arrays depend on, and after all that
  /// needs the old values of those it writes. The number and sizes of the arguments are checked,
  /// and unless the module came as a cubin, which does not say, whether each is an integer or a
  /// real.
  void launch(const LaunchOptions& options, std::span<const KernelArgument> arguments) const;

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

struct ModuleOptions {
  std::optional<Device> device = std::nullopt;
  /// For the driver's compiler, which writes its outputs back. A cubin gives them nothing to act
  /// on.
  JitOptions* jit = nullptr;
  /// For NVRTC, when the module is made from source.
  std::vector<std::string> flags = {};
};

/// Code loaded on one GPU. Code that does not compile is a `CompileError` that has the log.
class NDFUSE_API Module {
 public:
  static Module from_source(const std::string& source, const ModuleOptions& options = {});
  static Module from_ptx(const std::string& ptx, const ModuleOptions& options = {});
  static Module from_cubin(std::span<const std::byte> cubin, const ModuleOptions& options = {});

  Device device() const noexcept;
  /// Declare a kernel `extern "C"` to have its name as it is written.
  Kernel kernel(const std::string& name) const;

 private:
  explicit Module(std::shared_ptr<const detail::ModuleState> state) noexcept
      : state_(std::move(state)) {}

  std::shared_ptr<const detail::ModuleState> state_;
};

}  // namespace ndfuse::cuda
