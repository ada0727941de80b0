# Gives hlorun::hlorun and hlorun::io, their static forms hlorun::static and hlorun::io_static, the
# command hlorun::command, and the function hlorun_add_aot_library.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/hlorunTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/HlorunAot.cmake)
