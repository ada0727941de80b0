# hlorun as a PJRT plugin. It holds its own copy of the library, so it is one file to ship, and it
# shows only GetPjrtApi, so it can share a process with any release of libhlorun.
add_library(hlorun_pjrt MODULE ${plugin_sources})
target_include_directories(hlorun_pjrt PRIVATE include src)
target_link_libraries(hlorun_pjrt PRIVATE hlorun_archive m Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(hlorun_pjrt PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(hlorun_product hlorun_pjrt)

if(HLORUN_TESTS)
  add_library(mock_plugin MODULE tests/pjrt/mock/plugin.c)
  target_include_directories(mock_plugin PRIVATE include src)
endif()
