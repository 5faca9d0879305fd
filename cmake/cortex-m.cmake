# Cross-compiles for a Cortex-M. -DMSENSE_CORE= picks m0, m3, m4 or m55.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY) # start-up code is the firmware's own
set(MSENSE_CORE m4 CACHE STRING "m0, m3, m4 or m55")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MSENSE_CORE)

set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_C_FLAGS_INIT "-mthumb -mcpu=cortex-${MSENSE_CORE}")
if(MSENSE_CORE STREQUAL m55)
  # gcc 12 cannot compile the Helium kernels. Vectorising would flush denormals unnoticed.
  find_program(CLANG NAMES clang-22 clang REQUIRED)
  set(CMAKE_C_COMPILER ${CLANG})
  set(CMAKE_C_COMPILER_TARGET arm-none-eabi)
  string(APPEND CMAKE_C_FLAGS_INIT
    " -mfloat-abi=hard -ffreestanding -fbuiltin -fno-vectorize -fno-slp-vectorize")
elseif(MSENSE_CORE STREQUAL m4)
  string(APPEND CMAKE_C_FLAGS_INIT " -mfloat-abi=hard")
else()
  # Without an FPU the time goes into calls, so the code may as well be small.
  set(CMAKE_BUILD_TYPE_INIT MinSizeRel)
endif()
