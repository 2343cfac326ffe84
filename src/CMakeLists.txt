find_package(hwy 1.3 REQUIRED)
find_package(sleef REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(BLOSC2_LIBRARY blosc2 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(cpptrace REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(dlpack REQUIRED)
find_package(Threads REQUIRED)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
# Only CUDA's headers are needed. Its libraries are opened at run time.
find_path(NDFUSE_CUDA_INCLUDE_DIR nvJitLink.h REQUIRED HINTS ENV CUDA_HOME /usr/local/cuda
          PATH_SUFFIXES include targets/x86_64-linux/include)
include(devices/cuda/codegen/embed_headers.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# Only these encode instructions, which is done for x86-64 alone.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  find_package(xbyak 7 REQUIRED)
else()
  list(FILTER sources EXCLUDE REGEX "cpu/codegen/(assembler|loop_writer)")
endif()

file(GLOB_RECURSE cuda_sources devices/cuda/*.cpp functions/cuda_api/*.cpp)
list(APPEND cuda_sources devices/environment.cpp devices/backends.cpp)

set_property(SOURCE ${cuda_sources} PROPERTY COMPILE_OPTIONS -isystem ${NDFUSE_CUDA_INCLUDE_DIR})
# These have no loops over elements, so -O3 would only slow their build.
file(GLOB_RECURSE composed_sources functions/*.cpp capi/*.cpp devices/cuda/*.cpp devices/cpu/codegen/*.cpp)
list(FILTER composed_sources EXCLUDE REGEX
     "functions/(compression/|io/(elements|line_reader|text_source|matrix_market_entries|table/))")
set_property(SOURCE ${composed_sources} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
file(GLOB_RECURSE glue_sources core/*.cpp ir/*.cpp graph/*.cpp primitives/*.cpp functions/array/*.cpp
     functions/linalg/*.cpp devices/launch.cpp devices/cpu/sweep.cpp devices/cpu/tiles/*.cpp
     devices/cpu/dense/dense.cpp)
set_property(SOURCE ${glue_sources} APPEND PROPERTY COMPILE_OPTIONS ${NDFUSE_GLUE_OPTIONS})
set_property(SOURCE core/version.cpp PROPERTY COMPILE_DEFINITIONS NDFUSE_MAJOR=${PROJECT_VERSION_MAJOR}
             NDFUSE_MINOR=${PROJECT_VERSION_MINOR} NDFUSE_PATCH=${PROJECT_VERSION_PATCH})
# Its loops are vectors already, and only need unrolling.
set_property(SOURCE devices/cpu/kernels/small.cpp PROPERTY COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2;-fpeel-loops;-fno-tree-vectorize>")

# Nothing builds this target. It gives editors and clang-tidy a command for each source.
add_library(ndfuse_sources OBJECT EXCLUDE_FROM_ALL ${sources})

# Most of a small file's time goes to its headers, so these folders are each compiled as one file.
# Their files' private names must therefore differ. The folders that have most of the process's
# state stay apart, as do the kernels, which are large already. As one file, `graph` takes minutes.
include(${PROJECT_SOURCE_DIR}/cmake/unity.cmake)
ndfuse_join_sources(sources
  "^(capi|functions|primitives|devices/cpu/(codegen|dense|sparse|tiles)|devices/cuda/(codegen|dense|jobs))/")
# The tests link these objects directly, to reach what the shared library hides.
add_library(ndfuse_objects OBJECT ${sources})

foreach(target ndfuse_sources ndfuse_objects)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include .)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${OpenBLAS_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS} hwy::hwy hwy::hwy_contrib sleef::sleef ZLIB::ZLIB
                                          Iconv::Iconv ${ZIP_LIBRARY} ${BLOSC2_LIBRARY}
                                          FastFloat::fast_float cpptrace::cpptrace dlpack::dlpack
                                          nlohmann_json::nlohmann_json Threads::Threads
                                          $<TARGET_NAME_IF_EXISTS:xbyak::xbyak>)
  # Contraction into FMA would make a result depend on what is fused with it.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
                                           -fno-semantic-interposition -fno-plt)
  if(NDFUSE_SANITIZE MATCHES address)
    target_compile_definitions(${target} PUBLIC NDFUSE_ADDRESS_SANITIZER)
  endif()
endforeach()

add_library(ndfuse SHARED)
add_library(ndfuse::ndfuse ALIAS ndfuse)
target_link_libraries(ndfuse PRIVATE ndfuse_objects)
# Its helper threads live as long as the process, so it is never unloaded.
target_link_options(ndfuse PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete
                                   LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(ndfuse PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(ndfuse PUBLIC cxx_std_20)
set_target_properties(ndfuse PROPERTIES VERSION ${PROJECT_VERSION} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                        SOVERSION ${PROJECT_VERSION_MAJOR})

# tools/bindings writes the full C interface, and Java's native layer, from the public headers.
if(NDFUSE_BUILD_FULL_C)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(GLOB descriptions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/ndfuse/* capi/substitutes.hpp
       ${PROJECT_SOURCE_DIR}/tools/bindings/*.py)
  add_custom_command(OUTPUT ${generated}/done
    BYPRODUCTS ${generated}/full.cpp ${generated}/thunks.cpp ${generated}/include/ndfuse_full.h
    COMMAND ${Python_EXECUTABLE} -B -m bindings ${NDFUSE_DOXYGEN} ${generated}
    COMMAND ${CMAKE_COMMAND} -E touch ${generated}/done
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tools DEPENDS ${descriptions} VERBATIM)
  add_custom_target(ndfuse_bindings DEPENDS ${generated}/done)
  add_library(ndfuse_full_c OBJECT ${generated}/full.cpp)
  add_dependencies(ndfuse_full_c ndfuse_bindings)
  target_include_directories(ndfuse_full_c PRIVATE ${PROJECT_SOURCE_DIR}/include ${generated}/include .)
  target_compile_options(ndfuse_full_c PRIVATE ${NDFUSE_GENERATED_OPTIONS})
  target_link_libraries(ndfuse PRIVATE ndfuse_full_c)
  target_include_directories(ndfuse PUBLIC $<BUILD_INTERFACE:${generated}/include>)
  install(FILES ${generated}/include/ndfuse_full.h TYPE INCLUDE COMPONENT library)
endif()
