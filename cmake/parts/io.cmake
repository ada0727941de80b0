# The libraries behind libhlorun_io. A build that lacks one, as a cross build may, refuses the
# formats that need it.
find_package(ZLIB QUIET)
find_path(JANSSON_INCLUDE_DIR jansson.h)
find_library(JANSSON_LIBRARY jansson)

function(hlorun_io_use macro name include_dir library)
  target_compile_definitions(hlorun_io_objects PRIVATE ${macro}=1)
  target_include_directories(hlorun_io_objects SYSTEM PRIVATE ${include_dir})
  target_link_libraries(hlorun_io PRIVATE ${library})
  target_link_libraries(hlorun_io_static PUBLIC ${library})
  target_link_libraries(hlorun_io_archive INTERFACE ${name})
  set(hlorun_io_libraries ${hlorun_io_libraries} ${name} PARENT_SCOPE)
endfunction()

if(ZLIB_FOUND)
  hlorun_io_use(HLORUN_HAS_ZLIB z ${ZLIB_INCLUDE_DIR} ${ZLIB_LIBRARY})
else()
  message(STATUS "No zlib: libhlorun_io will not read .npz files")
endif()

if(JANSSON_INCLUDE_DIR AND JANSSON_LIBRARY)
  hlorun_io_use(HLORUN_HAS_JSON jansson ${JANSSON_INCLUDE_DIR} ${JANSSON_LIBRARY})
else()
  message(STATUS "No Jansson: libhlorun_io will not read safetensors or torch_xla folders")
  file(GLOB json_sources src/io/json/*.c)
  set_source_files_properties(${json_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()
