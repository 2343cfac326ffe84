#include "kernel_shim.hpp"
// The shim stands for what NVRTC has built in, so it comes first.
#include "devices/cuda/kernels/prelude.hpp"
#include "devices/cuda/kernels/steps.hpp"

namespace ndfuse::kernels {

template struct Team<int>;
template struct Sum<double>;
template struct ComplexSum<float>;
template struct Product<std::complex<float>>;
template struct Running<float, scalar::minimum<float>>;
template struct Position<int, scalar::less<int>>;
template void merge_team(Sum<float>& mine, int team_size);

template <auto... steps>
struct Instances {};
using FloatSum = Total<float, scalar::add<float>>;
template struct Instances<pick<Word<16>>, compress<Word<8>>, scatter_sorted<float>,
                          add_terms<double>, add_sums<double>, sort_short_rows<float>,
                          count_digits<float>, move_by_digit<float>,
                          scan_by_thread<FloatSum, float>, scan_by_warp<FloatSum, float>,
                          reflect<float>, check_pivots<float>>;

}  // namespace ndfuse::kernels
