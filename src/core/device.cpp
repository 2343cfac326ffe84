// The names of devices, such as "cpu" and "cuda:1", to and from text.
#include "ndfuse/device.hpp"

#include <charconv>

#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {

std::string to_string(Device device) {
  if (device == Device{}) return "cpu";
  return text(device.kind == DeviceKind::cpu ? "cpu:" : "cuda:", device.index);
}

Device parse_device(std::string_view name) {
  if (name == "cpu") return {};
  Device device{.kind = DeviceKind::cuda};
  if (name == "cuda") return device;
  constexpr std::string_view prefix = "cuda:";
  if (name.starts_with(prefix)) {
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + prefix.size(), end, device.index);
    if (parsed.ec == std::errc{} && parsed.ptr == end && device.index >= 0) return device;
  }
  fail<DeviceError>(R"(a device is "cpu" or "cuda:N", not )", quote(name));
}

}  // namespace ndfuse
