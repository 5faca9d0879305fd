cmake_minimum_required(VERSION 4.4)
project(msense-speed LANGUAGES C CXX)

find_package(benchmark REQUIRED)
find_library(FFTW fftw3f REQUIRED)
add_subdirectory(../../.. msense EXCLUDE_FROM_ALL)

add_executable(msense-speed speed.cpp)
target_compile_features(msense-speed PRIVATE cxx_std_23)
target_link_libraries(msense-speed PRIVATE msense::msense benchmark::benchmark ${FFTW})
