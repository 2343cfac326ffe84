// The C interface's errors: the status of each exception, each thread's last error, and the error
// callback.
#include "capi/call.hpp"

#include <cstdio>
#include <mutex>

#include "core/fork.hpp"
#include "ndfuse/context.hpp"

namespace ndfuse::capi {
namespace {

/// A thread's last error. Recording one allocates nothing, so that it works when memory has run
/// out.
struct Failure {
  ndf_error_info info = {sizeof(ndf_error_info), NDF_OK, -1, -1, -1, -1, -1, -1};
  /// Keeps the exception alive, since `message` may point into it.
  std::exception_ptr error;
  const char* message = "";
  std::array<char, 96> own_message = {};
};
thread_local Failure last;

struct Listener {
  ndf_error_callback callback = nullptr;
  void* user = nullptr;
};
constinit std::mutex listener_mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(listener_mutex);
constinit Listener listener;

struct CallbackFailure : Error {
  explicit CallbackFailure(ndf_status returned)
      : Error(text("a callback returned ", ndf_status_string(returned))), status(returned) {}

  ndf_status status;
};

template <class Kind>
const Kind* as(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error);
}

ndf_status status_of(const std::exception& error) {
  if (const auto* failure = as<CallbackFailure>(error)) return failure->status;
  if (as<ArgumentError>(error)) return NDF_ERROR_ARGUMENT;
  if (as<ShapeError>(error)) return NDF_ERROR_SHAPE;
  if (as<RangeError>(error)) return NDF_ERROR_RANGE;
  if (as<DTypeError>(error)) return NDF_ERROR_DTYPE;
  if (as<AxisError>(error)) return NDF_ERROR_AXIS;
  if (as<IndexingError>(error)) return NDF_ERROR_INDEXING;
  if (as<LinAlgError>(error)) return NDF_ERROR_LINALG;
  if (as<DeviceError>(error)) return NDF_ERROR_DEVICE;
  if (as<CompileError>(error)) return NDF_ERROR_COMPILE;
  if (as<MemoryLimitError>(error) || as<std::bad_alloc>(error)) return NDF_ERROR_MEMORY_LIMIT;
  if (as<CancelledError>(error)) return NDF_ERROR_CANCELLED;
  if (as<NonFiniteError>(error)) return NDF_ERROR_NON_FINITE;
  if (as<GradientError>(error)) return NDF_ERROR_GRADIENT;
  if (as<FormatError>(error)) return NDF_ERROR_FORMAT;
  return as<FileError>(error) ? NDF_ERROR_FILE : NDF_ERROR_INTERNAL;
}

void add_details(ndf_error_info& info, const std::exception& error) {
  if (const auto* file = as<FileError>(error)) info.error_number = file->error_number();
  if (const auto* matrix = as<LinAlgError>(error)) {
    info.batch_index = matrix->batch_index();
    info.pivot = matrix->pivot().value_or(-1);
  }
  if (const auto* memory = as<MemoryLimitError>(error)) {
    info.requested = memory->requested();
    info.in_use = memory->in_use();
    info.allowed = memory->allowed().value_or(-1);
  }
}

}  // namespace

void note_failure(const Place& place) noexcept {
  last = {};
  last.error = std::current_exception();
  try {
    throw;
  } catch (const NullArgument&) {
    // Cut the C function's bare name out of its signature.
    std::string_view name = place.function_name();
    name = name.substr(0, name.find('('));
    name.remove_prefix(name.rfind(' ') + 1);
    std::snprintf(last.own_message.data(), last.own_message.size(), "%.*s: an argument is null",
                  static_cast<int>(name.size()), name.data());  // NOLINT(*-stringview-data-usage)
    last.message = last.own_message.data();
    last.info.status = NDF_ERROR_NULL;
  } catch (const std::exception& error) {
    last.message = error.what();
    last.info.status = status_of(error);
    add_details(last.info, error);
  } catch (...) {
    last.message = "an exception that is not ndfuse's";
    last.info.status = NDF_ERROR_INTERNAL;
  }
}

ndf_status report_failure() noexcept {
  const ndf_status status = last.info.status;
  const Listener now = [] {
    const std::scoped_lock lock(listener_mutex);
    return listener;
  }();
  if (now.callback != nullptr) now.callback(status, last.message, now.user);
  return status;
}

void fail_as_callback_did(ndf_status status) {
  if (last.error && last.info.status == status) std::rethrow_exception(last.error);
  throw CallbackFailure(status);
}

const char* const* keep(std::vector<std::string> texts) {
  thread_local std::vector<std::string> kept;
  thread_local std::vector<const char*> starts;
  kept = std::move(texts);
  starts.clear();
  for (const std::string& each : kept) starts.push_back(each.c_str());
  starts.push_back(nullptr);
  return starts.data();
}

}  // namespace ndfuse::capi

using namespace ndfuse::capi;

const char* ndf_version() {
  static const std::string version = ndfuse::to_string(ndfuse::version());
  return version.c_str();
}

const char* ndf_status_string(ndf_status status) {
  constexpr std::array names = {"NDF_OK",
                                "NDF_ERROR_NULL",
                                "NDF_ERROR_ARGUMENT",
                                "NDF_ERROR_SHAPE",
                                "NDF_ERROR_DTYPE",
                                "NDF_ERROR_RANGE",
                                "NDF_ERROR_INDEXING",
                                "NDF_ERROR_AXIS",
                                "NDF_ERROR_LINALG",
                                "NDF_ERROR_DEVICE",
                                "NDF_ERROR_COMPILE",
                                "NDF_ERROR_MEMORY_LIMIT",
                                "NDF_ERROR_CANCELLED",
                                "NDF_ERROR_NON_FINITE",
                                "NDF_ERROR_FORMAT",
                                "NDF_ERROR_FILE",
                                "NDF_ERROR_INTERNAL",
                                "NDF_ERROR_GRADIENT"};
  return status >= 0 && status < std::ssize(names) ? names[status] : "unknown status";
}

const char* ndf_last_error() { return last.message; }

ndf_status ndf_last_error_info(ndf_error_info* info) {
  return run([&] { write_fields(info, last.info); });
}

ndf_status ndf_set_error_callback(ndf_error_callback callback, void* user) {
  return run([&] {
    const std::scoped_lock lock(listener_mutex);
    listener = {callback, user};
  });
}
