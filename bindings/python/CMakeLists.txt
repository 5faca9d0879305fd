find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(Threads REQUIRED)
find_program(SWIG_EXECUTABLE swig REQUIRED)

file(GLOB headers ${PROJECT_SOURCE_DIR}/include/msense/*.h)
add_custom_command(
  OUTPUT wrapper.c
  COMMAND ${SWIG_EXECUTABLE} -python -builtin -threads -Werror -o wrapper.c
          -I${PROJECT_SOURCE_DIR}/include -I${CMAKE_CURRENT_SOURCE_DIR}
          ${PROJECT_SOURCE_DIR}/bindings/msense.i
  DEPENDS ../msense.i ../planning.i typemaps.i planning_typemaps.i open_world.i ${headers})

python_add_library(_native MODULE WITH_SOABI wrapper.c arrays.c callbacks.c collector.c planning.c rows.c
                   threads.c)
target_include_directories(_native PRIVATE . ${PROJECT_SOURCE_DIR}/workers)
set_target_properties(_native PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(_native PRIVATE msense Python::NumPy Threads::Threads)
install(TARGETS _native DESTINATION msense)

# Workers for other processors are built from these on the user's machine.
foreach(folder include libmsense workers)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION msense/c)
endforeach()
