# In a cross build, a script that runs the hlorun command under the emulator.
if(CMAKE_CROSSCOMPILING_EMULATOR)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
  set(script ${PROJECT_BINARY_DIR}/emulated-hlorun)
  file(WRITE ${script} "#!/bin/sh\nexec ${emulator} \"$(dirname \"$0\")/hlorun\" \"$@\"\n")
  execute_process(COMMAND chmod +x ${script})
endif()
