# Builds on its own against an installed msense, or as part of msense's tests.
cmake_minimum_required(VERSION 4.4)
project(msense_examples C)
set(CMAKE_C_STANDARD 23)

if(NOT TARGET msense::msense)
  find_package(msense REQUIRED)
endif()
foreach(example classify remote train)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE msense::msense)
endforeach()
