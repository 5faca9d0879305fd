# Builds msense.jar and libmsense_jni.so, for this machine or with the Android NDK's toolchain file.
cmake_minimum_required(VERSION 4.4)
project(msense_java C)

option(MSENSE_INSTALLED "Link an installed msense, in place of building these sources" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(MSENSE_INSTALLED)
  find_package(msense REQUIRED)
else()
  add_subdirectory(../.. msense)
endif()
find_package(Java 9 REQUIRED COMPONENTS Development)
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
cmake_path(SET JAVA_HOME NORMALIZE ${javac}/../..)
find_package(JNI REQUIRED OPTIONAL_COMPONENTS JVM) # only its headers, and not AWT
find_program(SWIG_EXECUTABLE swig REQUIRED)

set(include ${PROJECT_SOURCE_DIR}/../../include)
file(GLOB headers ${include}/msense/*.h)
add_custom_command(
  OUTPUT wrapper.c
  COMMAND ${CMAKE_COMMAND} -E make_directory generated/msense
  COMMAND ${SWIG_EXECUTABLE} -java -package msense -module Native -Werror -o wrapper.c
          -outdir generated/msense -I${include} -I${PROJECT_SOURCE_DIR}
          ${PROJECT_SOURCE_DIR}/../msense.i
  DEPENDS ../msense.i typemaps.i ${headers})

add_library(msense_jni MODULE wrapper.c objects.c)
target_include_directories(msense_jni PRIVATE . ${JNI_INCLUDE_DIRS})
set_target_properties(msense_jni PROPERTIES C_VISIBILITY_PRESET hidden)
target_compile_options(msense_jni PRIVATE -fno-strict-aliasing) # as SWIG's Java code requires
target_link_libraries(msense_jni PRIVATE msense::msense)
# Android 15 may have pages of 16 KB.
target_link_options(msense_jni PRIVATE LINKER:--gc-sections LINKER:-z,max-page-size=16384)

file(GLOB classes CONFIGURE_DEPENDS msense/*.java)
add_custom_command(
  OUTPUT msense.jar
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -sourcepath generated -d classes ${classes}
  COMMAND ${Java_JAR_EXECUTABLE} cf msense.jar -C classes .
  DEPENDS msense_jni ${classes})
add_custom_target(msense_jar ALL DEPENDS msense.jar)

# On Android the prefix is an app's module, and these are where Gradle looks.
if(ANDROID)
  install(TARGETS msense_jni DESTINATION src/main/jniLibs/${CMAKE_ANDROID_ARCH_ABI})
  install(FILES ${PROJECT_BINARY_DIR}/msense.jar DESTINATION libs)
else()
  install(TARGETS msense_jni DESTINATION lib)
  install(FILES ${PROJECT_BINARY_DIR}/msense.jar DESTINATION share/java)
endif()
