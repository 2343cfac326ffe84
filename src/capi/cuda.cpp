// The C functions for GPUs and streams, and for compiling, linking and launching users' own
// kernels.
#include "ndfuse/cuda.hpp"

#include "capi/call.hpp"
#include "capi/handles.hpp"

using namespace ndfuse;
using namespace ndfuse::capi;

namespace {

cuda::JitOption option_of(std::int32_t number) {
  const auto option = choice<cuda::JitOption>("CUjit_option", number, 0, 255);
  // `to_string` throws for a number that is no option.
  to_string(option);
  return option;
}

std::optional<std::string> optional_text(const char* given) {
  return given == nullptr ? none : std::optional<std::string>(given);
}

std::span<const std::byte> bytes_at(const void* data, std::size_t size) {
  return {static_cast<const std::byte*>(present(data)), size};
}

std::string as_text(const cuda::Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

cuda::ModuleOptions loading(const ndf_cuda_module_options* options) {
  const ndf_cuda_module_options given = fields_of(options);
  return {optional_device(given.device), given.jit != nullptr ? &given.jit->value : nullptr,
          strings_of(given.flags, given.flag_count)};
}

}  // namespace

void ndf_cuda_jit_options_free(ndf_cuda_jit_options* options) { delete options; }
void ndf_cuda_linker_free(ndf_cuda_linker* linker) { delete linker; }
void ndf_cuda_module_free(ndf_cuda_module* module) { delete module; }
void ndf_cuda_kernel_free(ndf_cuda_kernel* kernel) { delete kernel; }

ndf_status ndf_cuda_device_count(int32_t* count) {
  return run([&] { *present(count) = cuda::device_count(); });
}

ndf_status ndf_cuda_device_name(const char* device, const char** name) {
  return make_text(name, [&] { return cuda::device_name(optional_device(device)); });
}

ndf_status ndf_cuda_architecture(const char* device, const char** architecture) {
  return make_text(architecture, [&] { return cuda::architecture(optional_device(device)); });
}

ndf_status ndf_cuda_synchronize(const char* device) {
  return run([&] { cuda::synchronize(optional_device(device)); });
}

ndf_status ndf_cuda_stream(const char* device, uintptr_t* stream) {
  return run([&] {
    present(stream);
    *stream = cuda::stream(optional_device(device));
  });
}

ndf_status ndf_cuda_set_stream(const char* device, uintptr_t stream) {
  return run([&] {
    cuda::set_stream(stream == NDF_NO_STREAM ? none : std::optional(stream),
                     optional_device(device));
  });
}

ndf_status ndf_cuda_jit_options_new(ndf_cuda_jit_options** out) {
  return make(out, [] { return cuda::JitOptions(); });
}

ndf_status ndf_cuda_jit_options_set(ndf_cuda_jit_options* options, int32_t option, int64_t value) {
  return run([&] { value_of(options).set(option_of(option), value); });
}

ndf_status ndf_cuda_jit_options_get(const ndf_cuda_jit_options* options, int32_t option,
                                    int64_t* value) {
  return run([&] {
    present(value);
    const std::optional<cuda::JitValue> found = value_of(options).get(option_of(option));
    if (!found) fail<IndexingError>("the JIT option ", to_string(option_of(option)), " is not set");
    const auto as_number = [](const auto& held) -> std::int64_t {
      if constexpr (requires { held.size(); }) return std::ssize(held);
      else return static_cast<std::int64_t>(held);
    };
    *value = std::visit(as_number, *found);
  });
}

ndf_status ndf_cuda_jit_options_remove(ndf_cuda_jit_options* options, int32_t option) {
  return run([&] { value_of(options).remove(option_of(option)); });
}

ndf_status ndf_cuda_jit_options_report(const ndf_cuda_jit_options* options, const char** info_log,
                                       const char** error_log, double* wall_time) {
  return guarded(
      Place::current(),
      [&] {
        const cuda::JitOptions& own = value_of(options);
        *present(wall_time) = own.wall_time();
        const char* const* const logs = keep({own.info_log(), own.error_log()});
        *info_log = logs[0];
        *error_log = logs[1];
      },
      info_log, error_log);
}

ndf_status ndf_cuda_compile(const char* source, const char* architecture, const char* const* flags,
                            int32_t flag_count, const char** ptx, const void** cubin,
                            size_t* cubin_size, const char** log) {
  return guarded(
      Place::current(),
      [&] {
        present(cubin_size);
        const cuda::Binary made = cuda::compile(
            present(source), {optional_text(architecture), strings_of(flags, flag_count)});
        const char* const* const parts = keep({made.ptx, as_text(made.cubin), made.log});
        *ptx = parts[0];
        *cubin = parts[1];
        *cubin_size = made.cubin.size();
        *log = parts[2];
      },
      ptx, cubin, log);
}

ndf_status ndf_cuda_linker_new(const char* architecture, ndf_cuda_linker** out) {
  return make(out, [&] { return cuda::Linker(optional_text(architecture)); });
}

ndf_status ndf_cuda_linker_add_source(ndf_cuda_linker* linker, const char* source,
                                      const char* const* flags, int32_t flag_count) {
  return run([&] { value_of(linker).add_source(present(source), strings_of(flags, flag_count)); });
}

ndf_status ndf_cuda_linker_add_ptx(ndf_cuda_linker* linker, const char* ptx) {
  return run([&] { value_of(linker).add_ptx(present(ptx)); });
}

ndf_status ndf_cuda_linker_add_cubin(ndf_cuda_linker* linker, const void* cubin, size_t size) {
  return run([&] { value_of(linker).add_cubin(bytes_at(cubin, size)); });
}

ndf_status ndf_cuda_linker_link(const ndf_cuda_linker* linker, ndf_cuda_jit_options* options,
                                const void** cubin, size_t* size) {
  return guarded(
      Place::current(),
      [&] {
        present(size);
        const cuda::Bytes linked =
            options != nullptr ? value_of(linker).link(options->value) : value_of(linker).link();
        *cubin = *keep({as_text(linked)});
        *size = linked.size();
      },
      cubin);
}

ndf_status ndf_cuda_module_from_source(const char* source, const ndf_cuda_module_options* options,
                                       ndf_cuda_module** out) {
  return make(out, [&] { return cuda::Module::from_source(present(source), loading(options)); });
}

ndf_status ndf_cuda_module_from_ptx(const char* ptx, const ndf_cuda_module_options* options,
                                    ndf_cuda_module** out) {
  return make(out, [&] { return cuda::Module::from_ptx(present(ptx), loading(options)); });
}

ndf_status ndf_cuda_module_from_cubin(const void* cubin, size_t size,
                                      const ndf_cuda_module_options* options,
                                      ndf_cuda_module** out) {
  return make(out,
              [&] { return cuda::Module::from_cubin(bytes_at(cubin, size), loading(options)); });
}

ndf_status ndf_cuda_module_kernel(const ndf_cuda_module* module, const char* name,
                                  ndf_cuda_kernel** out) {
  return make(out, [&] { return value_of(module).kernel(present(name)); });
}

ndf_status ndf_cuda_kernel_launch(const ndf_cuda_kernel* kernel, const int64_t* grid,
                                  const int64_t* block, int64_t shared_bytes,
                                  const ndf_array* const* arguments, int32_t count) {
  return run([&] {
    std::vector<cuda::KernelArgument> all;
    for (const ndf_array* argument : list_of(arguments, count)) {
      const Operand given = operand_of(argument);
      if (given.array() != nullptr) all.emplace_back(*given.array());
      else all.emplace_back(given.scalar(), none);
    }
    value_of(kernel).launch({dims_of(grid, 3), dims_of(block, 3), shared_bytes}, all);
  });
}
