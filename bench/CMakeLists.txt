find_package(benchmark REQUIRED)
add_executable(bench_overhead overhead.cpp)
target_link_libraries(bench_overhead PRIVATE ndfuse::ndfuse benchmark::benchmark)

# It steps through instructions by the trap flag of x86.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_executable(bench_callers callers.cpp)
  target_link_libraries(bench_callers PRIVATE ndfuse::ndfuse)
endif()

# A peer, which only its benchmark builds.
find_package(Eigen3 REQUIRED NO_MODULE)
add_executable(bench_sparse_eigen EXCLUDE_FROM_ALL sparse_eigen.cpp)
target_link_libraries(bench_sparse_eigen PRIVATE Eigen3::Eigen -fopenmp)
target_compile_options(bench_sparse_eigen PRIVATE -march=native -fopenmp -w)

# The benchmarks build these themselves. They are here for clang-tidy to see.
add_library(bench_peers OBJECT EXCLUDE_FROM_ALL peers/by_hand.cpp peers/eigen.cpp peers/recurrences.cpp
            peers/xtensor.cpp)
target_link_libraries(bench_peers PRIVATE Eigen3::Eigen)
target_compile_options(bench_peers PRIVATE -w)
