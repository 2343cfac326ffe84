find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ndfuse_tests ${sources})
target_link_libraries(ndfuse_tests PRIVATE ndfuse_objects GTest::gtest)
# allocation_failure_test.cpp stands between the allocator and pool::reuse and pool::obtain.
target_link_options(ndfuse_tests PRIVATE
  LINKER:--wrap=_ZN6ndfuse4pool5reuseEl LINKER:--wrap=_ZN6ndfuse4pool6obtainEl)
# The time goes into the library, so the tests themselves are built for a quick build.
target_compile_options(ndfuse_tests PRIVATE -O0)
target_precompile_headers(ndfuse_tests PRIVATE <gtest/gtest.h> <complex> <filesystem> <mutex> <random> <thread>)
set_source_files_properties(support.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
target_include_directories(ndfuse_tests SYSTEM PRIVATE ${NDFUSE_CUDA_INCLUDE_DIR})
add_dependencies(ndfuse_tests stand_in_driver stand_in_nvrtc stand_in_cufft stand_in_cublas stand_in_cusolver
                 stand_in_cusparse ndfuse_fftw ndfuse_openblas ndfuse_suitesparse)
# The library is inside the program here, and looks for its modules beside itself.
foreach(module libndfuse_arpack.so libndfuse_fftw.so libndfuse_openblas.so libndfuse_suitesparse.so)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/src/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

# Tests with OnGpu in their names run on the stand-ins here, and on a real GPU from the bundle.
gtest_discover_tests(ndfuse_tests DISCOVERY_MODE PRE_TEST TEST_FILTER -*OnGpu* PROPERTIES TIMEOUT 1800)
gtest_discover_tests(ndfuse_tests DISCOVERY_MODE PRE_TEST TEST_FILTER *OnGpu*
  EXTRA_ARGS --stand-ins=${PROJECT_BINARY_DIR}/tests/cuda PROPERTIES TIMEOUT 1800)
