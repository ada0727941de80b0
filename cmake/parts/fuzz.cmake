# The fuzzer links only with clang, in the build that make/reliability.mk configures. Other builds
# define it so that the linters know its flags.
option(HLORUN_FUZZ "Give each piece of an arena an allocation of its own" OFF)
if(HLORUN_FUZZ)
  set_source_files_properties(src/base/arena.c PROPERTIES COMPILE_DEFINITIONS HLORUN_EXACT_ARENAS)
endif()

if(HLORUN_TESTS)
  add_executable(fuzzer EXCLUDE_FROM_ALL tests/fuzz/libfuzzer/main.c
    tests/fuzz/targets.c tests/fuzz/run_target.c tests/fuzz/trial.c)
  target_link_libraries(fuzzer PRIVATE test_support)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
