target_sources(msense PRIVATE kinds.c)
if(NOT MSENSE_OPENCL)
  target_sources(msense PRIVATE absent.c)
  return()
endif()

find_package(OpenCL REQUIRED)
add_library(msense-opencl OBJECT device.c runner.c upload.c)
set_target_properties(msense-opencl PROPERTIES
  C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(msense-opencl PRIVATE $<TARGET_PROPERTY:msense,COMPILE_DEFINITIONS>)
target_compile_options(msense-opencl PRIVATE $<TARGET_PROPERTY:msense,COMPILE_OPTIONS>)
target_include_directories(msense-opencl PRIVATE $<TARGET_PROPERTY:msense,INCLUDE_DIRECTORIES>)
target_include_directories(msense-opencl SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_sources(msense PRIVATE $<TARGET_OBJECTS:msense-opencl>)
target_link_libraries(msense PUBLIC ${OpenCL_LIBRARIES})
set(opencl_link_flag " -lOpenCL" PARENT_SCOPE) # for msense.pc
