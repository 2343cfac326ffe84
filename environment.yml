# Every version has an upper bound, so that a release elsewhere cannot break the build.
name: ndfuse
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Tools
  - gcc=14
  - gxx=14
  - cmake>=3.25,<5
  - ninja=1
  - ccache=4
  - patchelf=0
  - python=3.12
  - doxygen=1
  # The library
  - libhwy>=1.3,<2
  - sleef>=3.6,<4
  - xbyak=7
  - zlib=1
  - libiconv=1
  - libzip>=1.10,<2
  - c-blosc2>=3.3,<4
  - fast_float=8
  - nlohmann_json=3
  - cpptrace=1
  - xxhash=0.8
  - dlpack=1
  - openblas=0.3.*=pthreads*
  - libblas=3.*=*openblas  # SuiteSparse has to call the same one, whose threads ndfuse sets
  - arpack=3.9.*=nompi*
  - suitesparse>=7.4,<8
  - fftw=3.*=nompi*
  # CUDA's headers. Its libraries are opened at run time, and the compiler and linker by the tests.
  - cuda-version=13.0
  - cuda-cudart-dev_linux-64=13
  - cuda-nvrtc-dev=13
  - libnvjitlink-dev=13.0
  - libcufft-dev=12
  - libcublas-dev=13
  - libcusolver-dev=12
  - libcusparse-dev=12
  - cuda-crt-dev_linux-64=13
  # The Python module
  - nanobind>=2.12,<3
  - dask-core=2026
  - distributed=2026
  # The packages
  - scikit-build-core>=0.11,<2
  - auditwheel=6
  - pyelftools=0
  - wheel=0
  - pkg-config=0.29
  # The command
  - cli11>=2.4,<3
  # Tests and benchmarks
  - gtest=1
  - benchmark=1
  - eigen>=3.4,<6
  - xtensor>=0.26,<0.28
  - xsimd=13
  - numpy=2
  - scipy=1
  - scikit-learn=1
  - mpmath=1
  - pandas>=2,<4
  - matplotlib-base=3
  - pillow>=11,<13
  - ml_dtypes=0.5
  - pytest=9
  - pytest-xdist=3
  - pytest-json-report=1
  - hypothesis=6
  - ndindex=1
  - safetensors=0.8
  - huggingface_hub>=0.30,<2
  - tokenizers=0
  - pip=26
  # Lint
  - clang-format=22
  - clang-tools=22
  - clang-22=22  # has the built-in headers that clang-tidy needs
  - compiler-rt22=22  # libFuzzer
  - ruff=0.16
  - mypy=1
  - pip:
      - blosc2>=4,<5  # a peer and an oracle, which conda-forge lacks for this Python
