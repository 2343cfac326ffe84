// Builds complex numbers from elementwise ops. An infinite or NaN imaginary part is put in by
// `where`, since multiplying it by i would make the real part NaN.
#include "functions/array/complex_parts.hpp"

#include "functions/array/common.hpp"

namespace ndfuse {

Array from_parts(const Array& re, const Array& im) {
  Array turned = where(isnan(im), std::complex(0.0, not_a_number), im * std::complex(0.0, 1.0));
  for (const double end : {-infinity, infinity})
    turned = where(im == end, std::complex(0.0, end), turned);
  return re + turned;
}

Array times_real(const Array& x, const Array& factor) {
  return is_complex(x.dtype()) ? from_parts(real(x) * factor, imag(x) * factor) : x * factor;
}

}  // namespace ndfuse
