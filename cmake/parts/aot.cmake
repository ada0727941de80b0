include(${PROJECT_SOURCE_DIR}/cmake/HlorunAot.cmake)

# The hlorun command with generated C in place of its native engine, for tests and benchmarks.
if(HLORUN_TESTS)
  add_executable(hlorun_via_c ${cli_sources} tests/c/via_c/engine.c)
  target_link_libraries(hlorun_via_c PRIVATE test_support)
endif()
