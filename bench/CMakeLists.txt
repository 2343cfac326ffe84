find_package(benchmark REQUIRED)
add_executable(bench_overhead overhead.cpp)
target_link_libraries(bench_overhead PRIVATE ndfuse::ndfuse benchmark::benchmark)
