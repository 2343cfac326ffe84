find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.12 CONFIG REQUIRED)
find_package(dlpack REQUIRED)

# The importable package is assembled in the build tree.
set(package ${CMAKE_CURRENT_BINARY_DIR}/ndfuse)
file(GLOB_RECURSE package_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ndfuse CONFIGURE_DEPENDS
     ndfuse/*.py ndfuse/*.toml ndfuse/py.typed)
foreach(file ${package_files})
  configure_file(ndfuse/${file} ${package}/${file} COPYONLY)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN ndfuse ${sources})
# nanobind has the module built for size, which would double the time of a call on one element.
file(GLOB quick_sources src/arguments.cpp src/array*.cpp src/asarray.cpp src/disguise.cpp
     src/dispatcher.cpp src/indexing.cpp src/operators.cpp src/quick_calls.cpp src/scalar_object.cpp)
set_source_files_properties(${quick_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>;-fno-plt;${NDFUSE_GLUE_OPTIONS}")
target_link_libraries(_core PRIVATE ndfuse::ndfuse dlpack::dlpack)
target_precompile_headers(_core PRIVATE <nanobind/nanobind.h> <nanobind/stl/optional.h> <nanobind/stl/string.h>
                          <nanobind/stl/vector.h> <algorithm> <complex>)
# GCC takes the copy of an empty std::optional for a read of its value.
target_compile_options(_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB help_pages CONFIGURE_DEPENDS ndfuse/_help/*)
nanobind_add_stub(ndfuse_stub MODULE ndfuse._core OUTPUT ${package}/_core.pyi
                  PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR} PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt
                  INCLUDE_PRIVATE DEPENDS _core stub_patterns.txt ${help_pages})
foreach(name blas cuda fft linalg nn random sparse special)
  set(patterns "")
  if(name STREQUAL sparse)
    set(patterns PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/sparse_stub_patterns.txt)
  elseif(name MATCHES "fft|linalg|random")
    set(patterns PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/hints_stub_patterns.txt)
  endif()
  nanobind_add_stub(ndfuse_${name}_stub MODULE ndfuse.${name} OUTPUT ${package}/${name}.pyi
                    PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR} ${patterns} DEPENDS _core ${help_pages})
  add_dependencies(ndfuse_stub ndfuse_${name}_stub)
endforeach()
