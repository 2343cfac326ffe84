// cuFFT's interface over the definition of the transform, queued on the stand-in driver's streams.
#include <cufft.h>

#include <complex>
#include <map>
#include <numbers>

#include "driver.hpp"

namespace {

using Term = std::complex<long double>;

struct Plan {
  bool allocates = true;
  cufftType type = CUFFT_C2C;
  long long length = 0;
  long long rows = 0;
  CUstream stream = nullptr;
  void* workspace = nullptr;
  /// The lengths of the transformed axes before the last.
  std::vector<long long> planes = {};
};

auto* const plans = new std::map<cufftHandle, Plan>;

template <class Change>
cufftResult with_plan(cufftHandle handle, Change change) {
  const std::scoped_lock lock(stand_in::driver_lock());
  if (stand_in::current_device() < 0) return CUFFT_INTERNAL_ERROR;
  return plans->contains(handle) ? change(plans->at(handle)) : CUFFT_INVALID_PLAN;
}

/// `In` and `Out` are `Real` or its complex. A half spectrum stands for a Hermitian whole one.
template <class In, class Out>
void transform_row(In* in, Out* out, long long length, int direction, double slack = 0) {
  constexpr bool to_real = std::is_floating_point_v<Out>;
  const long long half = (length / 2) + 1;
  for (long long k = 0; k < (std::is_floating_point_v<In> ? half : length); ++k) {
    Term total = 0;
    for (long long j = 0; j < length; ++j) {
      const Term term = to_real && j >= half ? std::conj(Term(in[length - j])) : Term(in[j]);
      total += term * std::polar(1.0L, direction * 2 * std::numbers::pi_v<long double> *
                                           (j * k % length) / length);
    }
    if constexpr (to_real) {
      // cuFFT leaves the result open unless the input really is Hermitian, and may destroy it.
      const auto is_real = [&](long long j) { return std::abs(in[j].imag()) <= slack; };
      out[k] = is_real(0) && (length % 2 != 0 || is_real(half - 1)) ? total.real() : NAN;
    } else {
      out[k] = Out(total);
    }
  }
  if (to_real) std::fill_n(in, half, In(NAN));
}

/// Transforms spectra in place along the axes before the last, which has `inner` terms.
template <class T>
void transform_planes(T* data, const Plan& plan, long long inner, int direction) {
  const long long size = plan.rows * inner;
  for (auto length = plan.planes.rbegin(); length != plan.planes.rend(); inner *= *length++) {
    std::vector<T> line(*length);
    std::vector<T> spectrum(*length);
    for (long long number = 0; number < size / *length; ++number) {
      T* const first = data + (number / inner * inner * *length) + (number % inner);
      for (long long j = 0; j < *length; ++j) line[j] = first[j * inner];
      transform_row(line.data(), spectrum.data(), *length, direction);
      for (long long j = 0; j < *length; ++j) first[j * inner] = spectrum[j];
    }
  }
}

template <class In, class Out>
cufftResult execute(cufftHandle handle, cufftType type, void* in, void* out, int direction) {
  const auto address = [](void* data) { return reinterpret_cast<CUdeviceptr>(data); };
  if (address(in) % std::max(sizeof(In), sizeof(Out)) != 0) return CUFFT_INVALID_VALUE;
  return with_plan(handle, [&](const Plan& plan) {
    if (plan.type != type || (!plan.allocates && plan.workspace == nullptr))
      return CUFFT_INVALID_VALUE;
    const auto work = [=] {
      const long long half = (plan.length / 2) + 1;
      double slack = 0;
      if constexpr (std::is_floating_point_v<Out>) {
        transform_planes(static_cast<In*>(in), plan, half, direction);
        for (long long i = 0; !plan.planes.empty() && i < plan.rows * half; ++i)
          slack = std::max(slack, 1e-5 * std::abs(static_cast<In*>(in)[i]));
      }
      for (long long row = 0; row < plan.rows; ++row) {
        transform_row(
            static_cast<In*>(in) + (row * (sizeof(In) > sizeof(Out) ? half : plan.length)),
            static_cast<Out*>(out) + (row * (sizeof(In) < sizeof(Out) ? half : plan.length)),
            plan.length, direction, slack);
      }
      if constexpr (!std::is_floating_point_v<Out>)
        transform_planes(static_cast<Out*>(out), plan,
                         sizeof(In) < sizeof(Out) ? half : plan.length, direction);
    };
    const CUresult queued =
        stand_in::enqueue(plan.stream, [=, device = stand_in::current_device()] {
          stand_in::with_access(device, {address(in), address(out), address(plan.workspace)}, work);
        });
    return queued == CUDA_SUCCESS ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
  });
}

using Single = std::complex<float>;
using Double = std::complex<double>;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are cuFFT's
cufftResult cufftCreate(cufftHandle* handle) {
  const std::scoped_lock lock(stand_in::driver_lock());
  static cufftHandle count = 0;
  (*plans)[*handle = ++count] = {};
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle) {
  return with_plan(handle, [&](Plan& /*plan*/) { return plans->erase(handle), CUFFT_SUCCESS; });
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  return with_plan(handle,
                   [&](Plan& plan) { return plan.allocates = allocates != 0, CUFFT_SUCCESS; });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return with_plan(handle, [&](Plan& plan) { return plan.stream = stream, CUFFT_SUCCESS; });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* workspace) {
  return with_plan(handle, [&](Plan& plan) { return plan.workspace = workspace, CUFFT_SUCCESS; });
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* lengths,
                                long long* in_embedding, long long /*in_stride*/,
                                long long /*in_distance*/, long long* out_embedding,
                                long long /*out_stride*/, long long /*out_distance*/,
                                cufftType type, long long rows, size_t* work_bytes) {
  return with_plan(handle, [&](Plan& plan) {
    if (rank < 1 || rank > 3 || in_embedding != nullptr || out_embedding != nullptr ||
        *lengths < 1 || rows < 1)
      return CUFFT_INVALID_SIZE;
    plan = {plan.allocates, type, lengths[rank - 1], rows};
    plan.planes.assign(lengths, lengths + rank - 1);
    for (const long long length : plan.planes) plan.rows *= length;
    *work_bytes = 1024;
    return CUFFT_SUCCESS;
  });
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* in, cufftComplex* out, int direction) {
  return execute<Single, Single>(plan, CUFFT_C2C, in, out, direction);
}
cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleComplex* out,
                         int direction) {
  return execute<Double, Double>(plan, CUFFT_Z2Z, in, out, direction);
}
cufftResult cufftExecR2C(cufftHandle plan, cufftReal* in, cufftComplex* out) {
  return execute<float, Single>(plan, CUFFT_R2C, in, out, CUFFT_FORWARD);
}
cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* in, cufftDoubleComplex* out) {
  return execute<double, Double>(plan, CUFFT_D2Z, in, out, CUFFT_FORWARD);
}
cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* in, cufftReal* out) {
  return execute<Single, float>(plan, CUFFT_C2R, in, out, CUFFT_INVERSE);
}
cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleReal* out) {
  return execute<Double, double>(plan, CUFFT_Z2D, in, out, CUFFT_INVERSE);
}
// NOLINTEND(readability-identifier-naming)
