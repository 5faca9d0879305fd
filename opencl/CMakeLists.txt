target_sources(msense PRIVATE kinds.c)
if(NOT MSENSE_OPENCL)
  target_sources(msense PRIVATE absent.c)
  return()
endif()

# The kernels are compiled for the device at run time, so the library holds their text.
file(READ kernels.cl text HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${text}")
file(CONFIGURE OUTPUT source.c CONTENT "const char msense_opencl_source[] = {${bytes} 0};\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.cl)

find_package(OpenCL REQUIRED)
target_sources(msense PRIVATE device.c runner.c upload.c ${CMAKE_CURRENT_BINARY_DIR}/source.c)
target_include_directories(msense SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(msense PUBLIC ${OpenCL_LIBRARIES})
