# A project of its own, which needs only the hlorun command:
#
#   cmake -S examples/aot -B build/aot -DHLORUN_COMMAND=$PWD/build/hlorun && cmake --build build/aot
#
# Add -DCMAKE_TOOLCHAIN_FILE=cortex-m4.cmake for a microcontroller.
cmake_minimum_required(VERSION 3.18)
project(controller LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(../../cmake/HlorunAot.cmake)
hlorun_add_aot_library(policy PROGRAM policy.mlir)

add_executable(controller main.c)
target_link_libraries(controller PRIVATE policy)
