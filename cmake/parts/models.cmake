# The examples that run real models.
foreach(model generate classify embed)
  add_executable(${model} examples/models/${model}.c)
  target_link_libraries(${model} PRIVATE hlorun_io m)
  add_dependencies(hlorun_product ${model})
endforeach()
