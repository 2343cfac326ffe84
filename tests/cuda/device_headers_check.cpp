#include "kernel_shim.hpp"
// The shim stands for what NVRTC has built in, so it comes first.
#include "devices/cuda/kernels/jobs.hpp"
#include "devices/cuda/kernels/prelude.hpp"

namespace ndfuse::kernels {

template void scatter<float>(int64_t i, const Arguments& a);
template void merge_runs<float>(int64_t i, const Arguments& a);
template struct Team<int>;
template struct Sum<double>;
template struct ComplexSum<float>;
template struct Running<float, scalar::minimum<float>>;
template struct Position<int, scalar::less<int>>;
template void merge_team(Sum<float>& mine, int team_size);

}  // namespace ndfuse::kernels
