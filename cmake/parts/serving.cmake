# The example and the benchmark of dynamic shapes.
add_executable(adamw examples/adamw/adamw.c)
target_link_libraries(adamw PRIVATE hlorun m)
add_dependencies(hlorun_product adamw)

add_executable(shapes_timer EXCLUDE_FROM_ALL bench/shapes_timer.c)
target_link_libraries(shapes_timer PRIVATE hlorun)
