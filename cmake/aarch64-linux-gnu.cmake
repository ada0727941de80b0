# Cross-compiles with Debian's gcc-aarch64-linux-gnu, and runs tests under qemu-user.
# HLORUN_ARM_PACKAGES names a folder into which further arm64 packages, such as cmocka, are unpacked.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_FIND_ROOT_PATH /usr/aarch64-linux-gnu ${HLORUN_ARM_PACKAGES})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
# The oldest core that hlorun supports, which also spares qemu the cost of pointer authentication.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a53 -L /usr/aarch64-linux-gnu)
if(HLORUN_ARM_PACKAGES)
  set(libraries ${HLORUN_ARM_PACKAGES}/usr/lib/aarch64-linux-gnu)
  list(APPEND CMAKE_CROSSCOMPILING_EMULATOR
    -E LD_LIBRARY_PATH=${libraries}:${libraries}/lapack:${libraries}/blas)
  set(CMAKE_C_FLAGS_INIT "-isystem ${HLORUN_ARM_PACKAGES}/usr/include")
  set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${libraries} -Wl,-rpath,${libraries}")
endif()
