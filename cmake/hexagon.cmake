# Cross-compiles for a Hexagon V66 or later with HVX, without a C library. For the Hexagon SDK's
# compiler, pass -DCMAKE_C_COMPILER=hexagon-clang.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR hexagon)
if(NOT CMAKE_C_COMPILER)
  find_program(CMAKE_C_COMPILER NAMES clang-22 clang REQUIRED)
endif()
set(CMAKE_C_COMPILER_TARGET hexagon)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

# The software pipeliner has loaded wrong elements in unrolled loops, and HVX floats are not IEEE's.
set(CMAKE_C_FLAGS_INIT "-mv66 -mhvx -mhvx-length=128B -G0 -ffreestanding -fbuiltin \
-fno-vectorize -fno-slp-vectorize -mllvm -enable-pipeliner=false")
