#include "cpu/kernel/executable.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

hlorun_status kir_code_create(const void *bytes, size_t size, kir_code *out, hlorun_error *err) {
  char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return FAIL_NO_MEMORY(err);
  memcpy(memory, bytes, size);
  if (mprotect(memory, size, PROT_READ | PROT_EXEC) != 0) {
    int cause = errno;
    munmap(memory, size);
    if (cause == ENOMEM) return FAIL_NO_MEMORY(err);
    return FAIL(err, HLORUN_SYSTEM_ERROR, NO_LOC,
                "this system does not let the process make executable memory; allow that, or use "
                "the eval engine");
  }
  __builtin___clear_cache(memory, memory + size);
  *out = (kir_code){memory, size};
  return HLORUN_OK;
}

void kir_code_free(kir_code *code) {
  if (code->memory) munmap(code->memory, code->size);
  *code = (kir_code){0};
}
