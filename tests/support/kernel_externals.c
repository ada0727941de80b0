#include "support/kernel_externals.h"

#include "support/kernel_interpreter.h"

// As any function may, these overwrite all the registers that calls do not preserve.
static void overwrite_registers(void) {
#ifdef __x86_64__
  __asm__ volatile("vzeroall\n.irp r,rcx,rdx,rsi,rdi,r8,r9,r10,r11\nmov $-1,%%\\r\n.endr" ::
                       : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1",
                         "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
                         "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
  if (__builtin_cpu_supports("avx512f"))
    __asm__ volatile(
        ".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\nvmovaps %zmm0,%zmm\\n\n.endr\n"
        ".irp n,1,2,3,4,5,6,7\nkxorw %k0,%k0,%k\\n\n.endr");
#elif defined(__aarch64__)
  __asm__ volatile(
      ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17\nmov x\\n,-1\n.endr\n"
      ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      "movi v\\n\\().2d,0\n.endr\n"
      ".irp n,8,9,10,11,12,13,14,15\nmov v\\n\\().d[1],x0\n.endr" ::
          : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13",
            "x14", "x15", "x16", "x17", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16",
            "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28",
            "v29", "v30", "v31");
#endif
}

static float of_float(float x) {
  overwrite_registers();
  return x * 0.5F + 1;
}

static double of_double(double x) {
  overwrite_registers();
  return 3 - x;
}

static uint64_t of_integers(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                            uint64_t f) {
  overwrite_registers();
  return a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * f;
}

static double of_mixed(int32_t a, double b, float c, int64_t d, double e) {
  overwrite_registers();
  return a % 7 + 2 * b - c + (double)(d % 5) + e / 4;
}

const kir_external kernel_externals[KERNEL_EXTERNALS] = {
    {"of_float", (void (*)(void))of_float},
    {"of_double", (void (*)(void))of_double},
    {"of_integers", (void (*)(void))of_integers},
    {"of_mixed", (void (*)(void))of_mixed}};

const kir_element kernel_signatures[KERNEL_EXTERNALS][KERNEL_SIGNATURE_SIZE] = {
    {KIR_F32, KIR_F32},
    {KIR_F64, KIR_F64},
    {KIR_I64, KIR_I64, KIR_I64, KIR_I64, KIR_I64, KIR_I64, KIR_I64},
    {KIR_F64, KIR_I32, KIR_F64, KIR_F32, KIR_I64, KIR_F64}};

uint64_t call_kernel_external(int index, const uint64_t *arguments) {
  const uint64_t *x = arguments;
  switch (index) {
    case 0: return bits_from_float(KIR_F32, of_float((float)float_from_bits(KIR_F32, x[0])));
    case 1: return bits_from_float(KIR_F64, of_double(float_from_bits(KIR_F64, x[0])));
    case 2: return of_integers(x[0], x[1], x[2], x[3], x[4], x[5]);
    default:
      return bits_from_float(KIR_F64, of_mixed((int32_t)x[0], float_from_bits(KIR_F64, x[1]),
                                               (float)float_from_bits(KIR_F32, x[2]), (int64_t)x[3],
                                               float_from_bits(KIR_F64, x[4])));
  }
}
