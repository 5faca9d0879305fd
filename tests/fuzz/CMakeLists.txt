# The fuzzers share the tests' library. Tracing comparisons is slow, so it is kept to the code that
# decides whether to trust its input.
target_compile_options(msense PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
file(GLOB_RECURSE deciding ${PROJECT_SOURCE_DIR}/libmsense/*.c)
list(FILTER deciding EXCLUDE REGEX "libmsense/(kernels|train|compress|plan)/|/checksum\\.c$")
set_source_files_properties(${deciding} TARGET_DIRECTORY msense
  PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)

# With checks inlined into their unrolled loops, the kernels would take seven times as long to
# compile. AddressSanitizer finds what the three that are left out would.
file(GLOB_RECURSE kernels ${PROJECT_SOURCE_DIR}/libmsense/kernels/*/*.c)
set_source_files_properties(${kernels} TARGET_DIRECTORY msense PROPERTIES COMPILE_OPTIONS
  "-fsanitize-address-outline-instrumentation;-fno-sanitize=null,object-size,pointer-overflow")

add_library(fuzz-support STATIC support.c session.c mutate.c)
target_include_directories(fuzz-support PUBLIC ${PROJECT_SOURCE_DIR}/libmsense)
target_compile_options(fuzz-support PUBLIC -Wall -Wextra)
target_link_libraries(fuzz-support PUBLIC msense)

add_custom_target(fuzzers)
foreach(name model state worker caller)
  add_executable(fuzz-${name} ${name}.c)
  target_link_libraries(fuzz-${name} PRIVATE fuzz-support -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})
endforeach()

add_executable(write-seeds write_seeds.cpp)
target_include_directories(write-seeds PRIVATE ../c)
target_link_libraries(write-seeds PRIVATE fuzz-support gtest)
