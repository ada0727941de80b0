// Chooses among the back ends.
#include "cpu/kernel/target.h"

#include <string.h>

#include "cpu/aarch64/aarch64.h"
#include "cpu/x86/x86.h"

#if defined(__aarch64__) && !defined(__AARCH64EB__) && !defined(__ILP32__)
enum { IS_AARCH64 = true };
#else
enum { IS_AARCH64 = false };
#endif

// The cap of another architecture caps nothing, so that one setting serves all machines.
hlorun_status kir_host_target(const char *cap, kir_target *out, hlorun_error *err) {
  bool allows_avx512 = !cap || strcmp(cap, "avx512") == 0 || strcmp(cap, "neon") == 0;
  if (!allows_avx512 && strcmp(cap, "avx2") != 0)
    return FAIL(err, HLORUN_INVALID_ARGUMENT, NO_LOC,
                "unknown instruction set '%s'; the choices are neon, avx2 and avx512", cap);
  if (IS_AARCH64) {
    *out = aarch64_target();
    return HLORUN_OK;
  }
  x86_processor host = x86_host_processor();
  if (!host.has_avx2)
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "the native engine needs an AArch64 processor, or an x86-64 one with AVX2 and FMA; "
                "use the eval engine");
  host.has_avx512 = host.has_avx512 && allows_avx512;
  *out = x86_target(host);
  return HLORUN_OK;
}
