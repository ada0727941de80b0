cmake_minimum_required(VERSION 3.18)

file(STRINGS include/hlorun/hlorun.h version REGEX "^#define HLORUN_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(hlorun VERSION ${version} LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(HLORUN_TESTS "Define the tests, which need cmocka" ${is_top_level})
option(HLORUN_INSTALL "Define what is installed" ${is_top_level})
option(HLORUN_WERROR "Treat compiler warnings as errors" OFF)
set(HLORUN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -ffp-contract=off)
if(HLORUN_WERROR)
  add_compile_options(-Werror)
endif()
if(HLORUN_SANITIZE)
  add_compile_options(-fsanitize=${HLORUN_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${HLORUN_SANITIZE})
endif()
find_package(Threads REQUIRED)
include(GNUInstallDirs)

function(hlorun_publish library alias)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${alias})
  add_library(hlorun::${alias} ALIAS ${library})
endfunction()

# Compiles the sources once, and makes three libraries of them: lib<name>.so and lib<name>.a show
# only the public API, and the target <name>_static leaves the internals visible, for tests.
# Users know the first two as hlorun::<shared> and hlorun::<static>.
function(hlorun_add_library name shared static)
  add_library(${name}_objects OBJECT ${ARGN})
  target_include_directories(${name}_objects PRIVATE include src)
  set(objects $<TARGET_OBJECTS:${name}_objects>)

  add_library(${name} SHARED ${objects})
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} BUILD_RPATH_USE_ORIGIN ON)
  add_library(${name}_static STATIC ${objects})
  target_include_directories(${name}_static PUBLIC include)

  add_custom_command(OUTPUT ${name}.o
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${objects} -o ${name}.o
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${name}.o
    DEPENDS ${name}_objects ${objects} COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name}_archive STATIC ${name}.o)
  set_target_properties(${name}_archive PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)

  hlorun_publish(${name} ${shared})
  hlorun_publish(${name}_archive ${static})
endfunction()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE io_sources CONFIGURE_DEPENDS src/io/*.c)
file(GLOB_RECURSE plugin_sources CONFIGURE_DEPENDS src/plugin/*.c)
list(REMOVE_ITEM core_sources ${io_sources} ${plugin_sources})

hlorun_add_library(hlorun hlorun static ${core_sources})
target_link_libraries(hlorun PRIVATE m Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(hlorun_static PUBLIC m Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(hlorun_archive INTERFACE m Threads::Threads ${CMAKE_DL_LIBS})

hlorun_add_library(hlorun_io io io_static ${io_sources})
target_link_libraries(hlorun_io PUBLIC hlorun)
target_link_libraries(hlorun_io_static PUBLIC hlorun_static)
target_link_libraries(hlorun_io_archive INTERFACE hlorun_archive)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
# It holds and shows the whole API, for the handlers that it loads with --call.
add_executable(hlorun_cli ${cli_sources} $<TARGET_OBJECTS:hlorun_objects>)
target_link_options(hlorun_cli PRIVATE -rdynamic)
set_target_properties(hlorun_cli PROPERTIES OUTPUT_NAME hlorun EXPORT_NAME command)
add_executable(hlorun::command ALIAS hlorun_cli)
target_link_libraries(hlorun_cli PRIVATE hlorun_io_static)

add_custom_target(hlorun_product)
add_dependencies(hlorun_product hlorun hlorun_archive hlorun_io hlorun_io_archive hlorun_cli)

# One file for each further product.
file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
foreach(part ${parts})
  include(${part})
endforeach()

if(HLORUN_INSTALL AND NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(HLORUN_TESTS)
  enable_testing()
  file(GLOB support_sources CONFIGURE_DEPENDS tests/support/*.c)
  add_library(test_support STATIC ${support_sources})
  target_include_directories(test_support PUBLIC src tests)
  target_link_libraries(test_support PUBLIC hlorun_io_static cmocka)

  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*_test.c)
  foreach(source ${test_sources})
    get_filename_component(name ${source} NAME_WE)
    get_filename_component(folder ${source} DIRECTORY)
    file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
    add_executable(${name} ${source} ${helpers})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endforeach()
endif()
