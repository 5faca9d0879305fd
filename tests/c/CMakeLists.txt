enable_language(CXX)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none

# Compiling the tests takes longer than running them, so only the library gets the full treatment.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=undefined>)

# From source, so that the same tests can be cross-compiled.
set(GOOGLETEST_DIR /usr/src/googletest CACHE PATH "GoogleTest's sources")
set(BUILD_GMOCK OFF)
set(INSTALL_GTEST OFF)
set(CMAKE_POLICY_VERSION_MINIMUM 3.10) # Debian's copy asks for an older one
add_subdirectory(${GOOGLETEST_DIR} googletest EXCLUDE_FROM_ALL)
set_target_properties(gtest gtest_main PROPERTIES COMPILE_OPTIONS -w)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *.cpp)
if(CMAKE_CROSSCOMPILING) # emulation is slow, and the rest has no code that differs by processor
  list(FILTER tests INCLUDE REGEX "/(kernels|model|signal)/[^/]+$")
endif()
add_executable(msense-tests ${tests})
target_include_directories(msense-tests PRIVATE . ${PROJECT_SOURCE_DIR}/libmsense)
target_compile_options(msense-tests PRIVATE $<$<CONFIG:Release>:-O1> -Wall)
target_precompile_headers(msense-tests PRIVATE <gtest/gtest.h>)
target_link_libraries(msense-tests PRIVATE msense gtest_main)

add_executable(msense-thread-tests EXCLUDE_FROM_ALL base/threads_test.cpp)
target_include_directories(msense-thread-tests PRIVATE . ${PROJECT_SOURCE_DIR}/libmsense)
target_link_libraries(msense-thread-tests PRIVATE msense gtest_main)

add_test(NAME library COMMAND msense-tests --gtest_brief=1)
if(TARGET train)
  add_test(NAME train-example COMMAND train sounds.msense)
  set_tests_properties(train-example PROPERTIES PASS_REGULAR_EXPRESSION
    "hum is heard as hum.*whistle is heard as whistle.*hiss is heard as hiss")
endif()

if(MSENSE_SANITIZE)
  target_compile_definitions(msense PUBLIC MSENSE_GUARDS)
  if(CMAKE_C_COMPILER_ID STREQUAL Clang)
    add_subdirectory(../fuzz fuzz)
  endif()
endif()
