# The example and the benchmark of the builder.
add_executable(fit examples/builder/fit.c)
target_link_libraries(fit PRIVATE hlorun m)
add_dependencies(hlorun_product fit)

add_executable(builder_timer EXCLUDE_FROM_ALL bench/builder_timer.c)
target_link_libraries(builder_timer PRIVATE hlorun)
