enable_language(C)
find_package(dlpack REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ndfuse_c_tests ${sources})
set_target_properties(ndfuse_c_tests PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(ndfuse_c_tests PRIVATE -O0 -Wpedantic)
target_link_libraries(ndfuse_c_tests PRIVATE ndfuse::ndfuse dlpack::dlpack Threads::Threads m)
add_dependencies(ndfuse_c_tests stand_in_driver stand_in_nvrtc)

foreach(name errors arrays views ops memory contexts files dense sparse jit modules full)
  add_test(NAME C.${name} COMMAND ndfuse_c_tests ${name})
endforeach()
set(stand_ins ${PROJECT_BINARY_DIR}/tests/cuda)
set_tests_properties(C.modules PROPERTIES ENVIRONMENT
  "LD_PRELOAD=${stand_ins}/libcuda.so.1:${stand_ins}/libnvrtc.so.13;ASAN_OPTIONS=verify_asan_link_order=0;NDFUSE_KERNEL_CACHE=${stand_ins}/kernels")
