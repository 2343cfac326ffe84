// Runs an `FftJob` with cuFFT. Plans are slow to make, so the 16 last used are kept.
#include "devices/cuda/jobs/jobs.hpp"

#include <cufft.h>

#include <algorithm>
#include <list>
#include <tuple>

#include "core/fork.hpp"

namespace ndfuse::devices::cuda {
namespace {

std::string describe(int status) {
  return status == CUFFT_ALLOC_FAILED ? "out of memory" : "a cufftResult";
}

constinit Library cufft(Component::cufft, describe);

/// What a plan is for: the GPU, the kind of transform, the number of transforms, and their
/// lengths along each axis.
using Key = std::tuple<Gpu*, cufftType, long long, std::vector<long long>>;

struct Plan : Noncopyable {
  explicit Plan(Key planned) noexcept : key(std::move(planned)) {}
  ~Plan() {
    if (!exists) return;
    clean_up([&] {
      Gpu& gpu = *std::get<Gpu*>(key);
      gpu.wait_for_all();
      const Current current(gpu.context());
      NDFUSE_CALL(cufft, cufftDestroy, handle);
    });
  }

  Key key;
  cufftHandle handle = 0;
  bool exists = false;
  std::size_t work_bytes = 0;
};

constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
auto* const newest_first = new std::list<std::shared_ptr<Plan>>;

std::shared_ptr<Plan> plan_for(const Key& key) {
  constexpr std::size_t most_plans = 16;
  {
    const std::scoped_lock lock(mutex);
    const auto found = std::ranges::find(*newest_first, key, &Plan::key);
    if (found != newest_first->end()) {
      newest_first->splice(newest_first->begin(), *newest_first, found);
      return *found;
    }
  }
  auto plan = std::make_shared<Plan>(key);
  auto [gpu, type, count, lengths] = key;
  const Current current(gpu->context());
  NDFUSE_CALL(cufft, cufftCreate, &plan->handle);
  plan->exists = true;
  // Each job brings the workspace, so that it is charged to the job's payer.
  NDFUSE_CALL(cufft, cufftSetAutoAllocation, plan->handle, 0);
  // With `inembed` and `onembed` null, the rows are contiguous and the strides are ignored.
  NDFUSE_CALL(cufft, cufftMakePlanMany64, plan->handle, static_cast<int>(lengths.size()),
              lengths.data(), nullptr, 1, 0, nullptr, 1, 0, type, count, &plan->work_bytes);

  std::shared_ptr<Plan> dropped_after_the_lock;
  const std::scoped_lock lock(mutex);
  newest_first->push_front(plan);
  if (newest_first->size() > most_plans) {
    dropped_after_the_lock = std::move(newest_first->back());
    newest_first->pop_back();
  }
  return plan;
}

cufftType transform_of(const FftJob& job) {
  const bool single = job.dtype == complex64;
  if (!job.real) return single ? CUFFT_C2C : CUFFT_Z2Z;
  if (job.inverse) return single ? CUFFT_C2R : CUFFT_Z2D;
  return single ? CUFFT_R2C : CUFFT_D2Z;
}

}  // namespace

void trim_plans() {
  std::list<std::shared_ptr<Plan>> dropped_after_the_lock;
  const std::scoped_lock lock(mutex);
  newest_first->swap(dropped_after_the_lock);
}

void queue_job(Gpu& gpu, const FftJob& job, const Execution& execution) {
  using Single = cufftComplex;
  using Double = cufftDoubleComplex;
  std::vector<long long> lengths(job.planes.begin(), job.planes.end());
  lengths.push_back(job.length);
  const std::shared_ptr<Plan> plan =
      plan_for({&gpu, transform_of(job), job.rows / product(job.planes), std::move(lengths)});
  const Buffer workspace(execution.payer, static_cast<std::int64_t>(plan->work_bytes), gpu);
  const cufftHandle handle = plan->handle;
  const Region& in = job.in;
  const Region& out = job.out;
  const int direction = job.inverse ? CUFFT_INVERSE : CUFFT_FORWARD;

  // Threads share the plan. The turn's lock keeps the others from it while it is set to this stream
  // and workspace.
  Gpu::Turn turn(gpu);
  // The transform from complex to real overwrites its input.
  if (job.real && job.inverse) turn.will_write(in.memory);
  turn.will_read(in.memory);
  turn.will_write(out.memory);
  NDFUSE_CALL(cufft, cufftSetStream, handle, turn.stream());
  if (workspace.bytes() > 0) NDFUSE_CALL(cufft, cufftSetWorkArea, handle, workspace.data());
  switch (transform_of(job)) {
    case CUFFT_C2C:
      return NDFUSE_CALL(cufft, cufftExecC2C, handle, in.as<Single>(), out.as<Single>(), direction);
    case CUFFT_Z2Z:
      return NDFUSE_CALL(cufft, cufftExecZ2Z, handle, in.as<Double>(), out.as<Double>(), direction);
    case CUFFT_R2C:
      return NDFUSE_CALL(cufft, cufftExecR2C, handle, in.as<float>(), out.as<Single>());
    case CUFFT_D2Z:
      return NDFUSE_CALL(cufft, cufftExecD2Z, handle, in.as<double>(), out.as<Double>());
    case CUFFT_C2R:
      return NDFUSE_CALL(cufft, cufftExecC2R, handle, in.as<Single>(), out.as<float>());
    case CUFFT_Z2D:
      return NDFUSE_CALL(cufft, cufftExecZ2D, handle, in.as<Double>(), out.as<double>());
  }
}

}  // namespace ndfuse::devices::cuda
