#include "cpu/kernel/executable.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#if defined(__APPLE__) && defined(__aarch64__)
#include <libkern/OSCacheControl.h>
#include <pthread.h>

// Such memory is writable or executable for each thread on its own, and starts as executable.
static char *map_code(const void *bytes, size_t size) {
  char *memory =
      mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0);
  if (memory == MAP_FAILED) return NULL;
  pthread_jit_write_protect_np(0);
  memcpy(memory, bytes, size);
  pthread_jit_write_protect_np(1);
  sys_icache_invalidate(memory, size);
  return memory;
}

#else

// NULL, with the cause in errno, on failure.
static char *map_code(const void *bytes, size_t size) {
  char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return NULL;
  memcpy(memory, bytes, size);
  // ARM's instruction caches do not see stores. This cleans and invalidates them on all cores.
  __builtin___clear_cache(memory, memory + size);
  if (mprotect(memory, size, PROT_READ | PROT_EXEC) == 0) return memory;
  int cause = errno;
  munmap(memory, size);
  errno = cause;
  return NULL;
}

#endif

hlorun_status kir_code_create(const void *bytes, size_t size, kir_code *out, hlorun_error *err) {
  char *memory = map_code(bytes, size);
  if (!memory && errno == ENOMEM) return FAIL_NO_MEMORY(err);
  if (!memory)
    return FAIL(err, HLORUN_SYSTEM_ERROR, NO_LOC,
                "this system does not let the process make executable memory; allow that, or use "
                "the eval engine");
  *out = (kir_code){memory, size};
  return HLORUN_OK;
}

void kir_code_free(kir_code *code) {
  if (code->memory) munmap(code->memory, code->size);
  *code = (kir_code){0};
}

hlorun_status kir_code_probe(hlorun_error *err) {
  kir_code code = {0};
  TRY(kir_code_create("", 1, &code, err));
  kir_code_free(&code);
  return HLORUN_OK;
}
