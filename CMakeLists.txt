cmake_minimum_required(VERSION 3.21)

file(STRINGS include/msense/base.h version_line REGEX "define MSENSE_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(msense VERSION ${version} LANGUAGES C)

option(MSENSE_PYTHON "Build the Python module" OFF)
option(MSENSE_TESTS "Build the C tests and examples" OFF)
option(MSENSE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(MSENSE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS libmsense/*.c)
add_library(msense STATIC ${sources})
add_library(msense::msense ALIAS msense)
target_include_directories(msense
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE libmsense)
set_target_properties(msense PROPERTIES
  C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_compile_options(msense PRIVATE
  -Wall -Wextra -Wconversion -Wshadow -fno-math-errno -ffunction-sections -fdata-sections)
target_link_libraries(msense PUBLIC m)

if(PROJECT_IS_TOP_LEVEL)
  add_executable(msense-worker workers/process.c)
  target_link_libraries(msense-worker PRIVATE msense)
endif()
if(MSENSE_PYTHON)
  add_subdirectory(bindings/python)
  install(TARGETS msense-worker DESTINATION ${SKBUILD_SCRIPTS_DIR})
elseif(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()

if(MSENSE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests/c)
endif()
