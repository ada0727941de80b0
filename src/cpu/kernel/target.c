#include "cpu/kernel/target.h"

#include <string.h>

#include "cpu/x86/x86.h"

hlorun_status kir_host_target(const char *cap, kir_target *out, hlorun_error *err) {
  bool allows_avx512 = !cap || strcmp(cap, "avx512") == 0;
  if (!allows_avx512 && strcmp(cap, "avx2") != 0)
    return FAIL(err, HLORUN_INVALID_ARGUMENT, NO_LOC,
                "unknown instruction set '%s'; the choices are avx2 and avx512", cap);
  x86_processor host = x86_host_processor();
  if (!host.has_avx2)
    return FAIL(
        err, HLORUN_UNSUPPORTED, NO_LOC,
        "the native engine needs an x86-64 processor with AVX2 and FMA; use the eval engine");
  host.has_avx512 = host.has_avx512 && allows_avx512;
  *out = x86_target(host);
  return HLORUN_OK;
}
