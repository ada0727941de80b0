# The fuzzer, which needs clang: make/reliability.mk configures a build for it.
if(HLORUN_FUZZ)
  set_source_files_properties(src/base/arena.c PROPERTIES COMPILE_DEFINITIONS HLORUN_EXACT_ARENAS)
  add_executable(fuzzer EXCLUDE_FROM_ALL tests/fuzz/libfuzzer/main.c
    tests/fuzz/targets.c tests/fuzz/run_target.c tests/fuzz/trial.c)
  target_link_libraries(fuzzer PRIVATE test_support)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
