# The examples, and the programs that benchmarks run. A project that includes this one gets none, so
# their names stay free there.
if(NOT is_top_level OR SKBUILD)
  return()
endif()

function(hlorun_add_example name source)
  add_executable(${name} examples/${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(hlorun_product ${name})
endfunction()

hlorun_add_example(spiral spiral/spiral.c hlorun)
hlorun_add_example(fit builder/fit.c hlorun m)
hlorun_add_example(adamw adamw/adamw.c hlorun m)
foreach(model generate classify embed)
  hlorun_add_example(${model} models/${model}.c hlorun_io m)
endforeach()
hlorun_add_example(pjrt_example pjrt/run.c ${CMAKE_DL_LIBS})
target_include_directories(pjrt_example PRIVATE src)

foreach(timer builder_timer shapes_timer)
  add_executable(${timer} EXCLUDE_FROM_ALL bench/${timer}.c)
  target_link_libraries(${timer} PRIVATE hlorun)
endforeach()
