#pragma once

#include "../cuda/controls.hpp"
#include "support.hpp"

namespace ndfuse::test {

inline constexpr Device gpu = {DeviceKind::cuda, 0};

/// Null unless the tests run on the stand-in driver.
inline stand_in::Controls* stand_ins = nullptr;

inline bool has_gpu() { return stand_ins != nullptr || cuda::device_count() > 0; }

/// A context of its own, whose new arrays are on the GPU.
struct GpuTenant : Tenant {
  GpuTenant() { context.set_default_device(gpu); }
};

class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
  }
  void TearDown() override {
    if (has_gpu()) cuda::synchronize();
    // The stand-ins count queued work over both of their devices.
    if (stand_ins != nullptr) cuda::synchronize(Device{DeviceKind::cuda, 1});
  }

  GpuTenant tenant_;
};

/// For what only the stand-in driver can show.
class StandInTest : public GpuTest {
 protected:
  void SetUp() override {
    if (stand_ins == nullptr) GTEST_SKIP() << "it needs the stand-in driver";
  }
};

}  // namespace ndfuse::test
