# Writes device_headers.inc: the name and text of each header that generated kernels include.
file(GLOB device_headers CONFIGURE_DEPENDS
     ${CMAKE_CURRENT_LIST_DIR}/../kernels/*.hpp ${CMAKE_CURRENT_LIST_DIR}/../kernels/std/*
     ${PROJECT_SOURCE_DIR}/src/elementwise/scalar/* ${PROJECT_SOURCE_DIR}/include/ndfuse/half.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${device_headers})

set(entries "")
foreach(header ${device_headers})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${header})
  string(REGEX REPLACE "^(src/devices/cuda/kernels/std|src|include)/(.*)" "\\2" name ${name})
  file(READ ${header} contents)
  string(APPEND entries "{\"${name}\", R\"header(${contents})header\"},\n")
endforeach()
file(CONFIGURE OUTPUT device_headers.inc CONTENT "@entries@" @ONLY)
