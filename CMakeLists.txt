cmake_minimum_required(VERSION 3.25)
project(ndfuse VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "NumPy-style arrays whose operations run as fused, vectorised, threaded passes")
include(CMakeDependentOption)
include(GNUInstallDirs)

option(NDFUSE_BUILD_TESTS "Build the C++ tests" OFF)
option(NDFUSE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(NDFUSE_BUILD_COMMAND "Build the ndfuse command" ${PROJECT_IS_TOP_LEVEL})
option(NDFUSE_BUILD_BENCHMARKS "Build the C++ benchmarks" OFF)
option(NDFUSE_BUILD_PYTHON "Build the Python module" OFF)
find_program(NDFUSE_DOXYGEN doxygen)
find_package(Python 3.12 COMPONENTS Interpreter)
cmake_dependent_option(NDFUSE_BUILD_FULL_C "Generate and build the functions of ndfuse_full.h" ON
                       "NDFUSE_DOXYGEN;Python_FOUND" OFF)
cmake_dependent_option(NDFUSE_BUILD_JAVA "Build the native library of the Java front, if a JDK is found" OFF
                       NDFUSE_BUILD_FULL_C OFF)
set(NDFUSE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-Wall -Wextra)
if(NDFUSE_SANITIZE)
  add_compile_options(-fsanitize=${NDFUSE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${NDFUSE_SANITIZE})
endif()

# For code that moves small structs about and has no loops over elements. GCC would fill them with
# string instructions, and load in pairs what it has just stored singly. Both stall the processor.
set(NDFUSE_GLUE_OPTIONS)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(NDFUSE_GLUE_OPTIONS -fno-tree-slp-vectorize
      -mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign
      -mmemcpy-strategy=vector_loop:512:noalign,libcall:-1:noalign)
endif()

# The generated fronts are hundreds of small functions, which would be slow to optimise. GCC takes
# the copy of an empty std::optional for a read of its value.
set(NDFUSE_GENERATED_OPTIONS -Og $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

find_package(OpenBLAS 0.3.24 REQUIRED)

add_subdirectory(src)
add_subdirectory(modules)
if(NDFUSE_BUILD_COMMAND)
  add_subdirectory(cli)
endif()
if(NDFUSE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(NDFUSE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(NDFUSE_BUILD_JAVA)
  add_subdirectory(java/native)
endif()
if(NDFUSE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(NDFUSE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/cuda)
  add_subdirectory(tests/c)
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/fuzz)
endif()

include(cmake/install.cmake)
