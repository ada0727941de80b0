include(${PROJECT_SOURCE_DIR}/cmake/HlorunAot.cmake)

# The hlorun command with generated C in place of its native engine, for tests and benchmarks.
if(HLORUN_TESTS)
  add_executable(hlorun_via_c ${cli_sources} tests/c/via_c/engine.c)
  target_link_libraries(hlorun_via_c PRIVATE test_support)
endif()

# The example is a project of its own. Here it uses the command that this build makes.
if(HLORUN_TESTS AND NOT HLORUN_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  hlorun_add_aot_library(example_policy NAME policy PROGRAM examples/aot/policy.mlir)
  add_executable(controller examples/aot/main.c)
  target_link_libraries(controller PRIVATE example_policy)
endif()
