// Writes a `Profile` as JSON in Chrome's Trace Event Format, whose times are in microseconds.
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "ndfuse/profile.hpp"

namespace ndfuse {

std::string chrome_trace(const Profile& profile) {
  using nlohmann::json;
  double origin = std::numeric_limits<double>::infinity();
  for (const ProfileSpan& pass : profile.passes) origin = std::min(origin, pass.start);
  for (const ProfileSpan& scope : profile.scopes) origin = std::min(origin, scope.start);
  for (const MemorySample& sample : profile.memory) origin = std::min(origin, sample.time);

  std::string events;
  const auto add = [&](json event, double time) {
    event["ts"] = (time - origin) * 1e6;
    event["pid"] = getpid();
    events += events.empty() ? "\n" : ",\n";
    events += event.dump(-1, ' ', false, json::error_handler_t::replace);
  };
  const auto add_span = [&](const ProfileSpan& span, json event) {
    event.update({{"ph", "X"}, {"tid", span.thread}, {"dur", span.seconds * 1e6}});
    add(std::move(event), span.start);
  };
  for (const ProfileSpan& scope : profile.scopes) {
    add_span(scope, {{"cat", "scope"}, {"name", scope.scope}});
  }
  for (const ProfilePass& pass : profile.passes) {
    const json details = {{"scope", pass.scope},
                          {"shape", to_string(pass.shape)},
                          {"reduced", to_string(pass.reduced)},
                          {"dtype", to_string(pass.dtype)},
                          {"device", to_string(pass.device)},
                          {"bytes_read", pass.bytes_read},
                          {"bytes_written", pass.bytes_written},
                          {"GB/s", pass.gigabytes_per_second()}};
    add_span(pass, {{"cat", "pass"}, {"name", pass.ops}, {"args", details}});
  }
  for (const MemorySample& sample : profile.memory) {
    add({{"ph", "C"},
         {"name", text("memory on ", sample.device)},
         {"args", {{"bytes", sample.bytes}}}},
        sample.time);
  }
  return text(R"({"displayTimeUnit":"ms","traceEvents":[)", events, "\n]}\n");
}

}  // namespace ndfuse
