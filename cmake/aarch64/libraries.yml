name: ndfuse-aarch64
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libhwy>=1.3,<2
  - sleef>=3.6,<4
  - zlib=1
  - libiconv=1
  - libzip>=1.10,<2
  - c-blosc2>=3.3,<4
  - fast_float=8
  - nlohmann_json=3
  - cpptrace=1
  - xxhash=0.8
  - openblas=0.3.*=pthreads*
  - libblas=3.*=*openblas
  - suitesparse>=7.4,<8
  - fftw=3.*=nompi*
  - dlpack=1
  - gtest=1
