# Stand-ins for NVIDIA's driver, NVRTC and libraries, which do their work on the CPU. They are for the tests
# alone, and are never installed. The sanitizers cannot follow their fibers.
add_library(stand_in_driver SHARED driver.cpp driver_memory.cpp driver_modules.cpp executor.cpp)
add_library(stand_in_nvrtc SHARED nvrtc.cpp)
add_library(stand_in_cufft SHARED cufft.cpp)
target_link_libraries(stand_in_cufft PRIVATE stand_in_driver)
set_target_properties(stand_in_cufft PROPERTIES OUTPUT_NAME cufft SOVERSION 12)
foreach(name cublas cusolver cusparse)
  file(GLOB sources ${name}*.cpp)
  add_library(stand_in_${name} SHARED ${sources})
  target_link_libraries(stand_in_${name} PRIVATE stand_in_driver ${OpenBLAS_LIBRARIES})
  target_include_directories(stand_in_${name} SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
endforeach()
set_target_properties(stand_in_cublas PROPERTIES OUTPUT_NAME cublas SOVERSION 13)
set_target_properties(stand_in_cusolver PROPERTIES OUTPUT_NAME cusolver SOVERSION 12)
set_target_properties(stand_in_cusparse PROPERTIES OUTPUT_NAME cusparse SOVERSION 12)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(stand_in_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 13)
foreach(target stand_in_driver stand_in_nvrtc stand_in_cufft stand_in_cublas stand_in_cusolver stand_in_cusparse)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET default)
  target_include_directories(${target} SYSTEM PRIVATE ${NDFUSE_CUDA_INCLUDE_DIR})
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  target_compile_options(${target} PRIVATE -O1 -fno-sanitize=all
                         $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-fcf-protection=none>)
endforeach()
target_link_libraries(stand_in_driver PRIVATE ${CMAKE_DL_LIBS})
configure_file(kernel_shim.hpp . COPYONLY)
configure_file(kernel_interface.hpp . COPYONLY)

# The device headers as the host compiler sees them, so that warnings and the linter reach them.
add_library(device_headers_check OBJECT device_headers_check.cpp)
target_include_directories(device_headers_check PRIVATE ${PROJECT_SOURCE_DIR}/include
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/devices/cuda/kernels/std)
target_compile_options(device_headers_check PRIVATE -nostdinc++ -Wno-unknown-pragmas)
