# hlorun_add_aot_library(<target> PROGRAM <file> [NAME <name>] [OPTIONS <word>...]
#                        [DEPENDS <file>...])
#
# Adds a static library that `hlorun aot` generates from the program at build time. Linking with it
# brings <name>.h, where the name is by default the target's. OPTIONS go to the command, which runs
# in the current source folder; DEPENDS names the further files that they make it read.
#
# The command is HLORUN_COMMAND if that is set, else the one that this build makes or that
# find_package found, else the one on the PATH.
function(hlorun_add_aot_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROGRAM;NAME" "OPTIONS;DEPENDS")
  if(NOT arg_PROGRAM OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: hlorun_add_aot_library(<target> PROGRAM <file> [NAME <name>] "
                        "[OPTIONS <word>...] [DEPENDS <file>...])")
  endif()
  if(NOT arg_NAME)
    string(MAKE_C_IDENTIFIER ${target} arg_NAME)
  endif()

  if(NOT HLORUN_COMMAND AND TARGET hlorun::command AND NOT CMAKE_CROSSCOMPILING)
    set(command $<TARGET_FILE:hlorun::command>)
  else()
    find_program(HLORUN_COMMAND hlorun NO_CMAKE_FIND_ROOT_PATH DOC "An hlorun that runs on this machine")
    if(NOT HLORUN_COMMAND)
      message(FATAL_ERROR "hlorun_add_aot_library needs the hlorun command: set HLORUN_COMMAND")
    endif()
    set(command ${HLORUN_COMMAND})
  endif()

  get_filename_component(program ${arg_PROGRAM} ABSOLUTE)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_generated)
  set(files ${folder}/${arg_NAME}.c ${folder}/${arg_NAME}.h)
  add_custom_command(OUTPUT ${files}
    COMMAND ${command} aot ${program} --name ${arg_NAME} --output ${folder} ${arg_OPTIONS}
    DEPENDS ${command} ${program} ${arg_DEPENDS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Generating ${arg_NAME}.c from ${arg_PROGRAM}" VERBATIM)
  add_library(${target} STATIC ${files})
  target_include_directories(${target} PUBLIC ${folder})
  if(NOT MSVC)
    target_link_libraries(${target} PUBLIC m)
  endif()
endfunction()
