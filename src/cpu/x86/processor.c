#include "cpu/x86/x86.h"

#if defined(__x86_64__) && !defined(_WIN32)

#include <cpuid.h>

typedef struct cpuid_result {
  unsigned eax, ebx, ecx, edx;
} cpuid_result;

// All zero for a leaf that the processor does not have.
static cpuid_result ask(unsigned leaf, unsigned subleaf) {
  cpuid_result r = {0};
  __get_cpuid_count(leaf, subleaf, &r.eax, &r.ebx, &r.ecx, &r.edx);
  return r;
}

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static unsigned state_saved_by_system(void) {
  unsigned low = 0;
  unsigned high = 0;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

// Intel and AMD describe their caches alike, under different leaves. Gives false if none is there.
static bool read_caches(unsigned leaf, x86_processor *processor) {
  enum { NO_CACHE = 0, INSTRUCTION_CACHE = 2, MOST_CACHES = 8 };
  for (unsigned i = 0; i < MOST_CACHES; i++) {
    cpuid_result r = ask(leaf, i);
    unsigned kind = r.eax & 31;
    unsigned level = r.eax >> 5 & 7;
    if (kind == NO_CACHE) return i > 0;
    if (kind == INSTRUCTION_CACHE) continue;
    int64_t ways = (r.ebx >> 22) + 1;
    int64_t partitions = (r.ebx >> 12 & 0x3FF) + 1;
    int64_t line = (r.ebx & 0xFFF) + 1;
    int bytes = (int)min_i64(ways * partitions * line * ((int64_t)r.ecx + 1), 1 << 30);
    if (level == 1) processor->l1_bytes = bytes;
    if (level == 2) {
      processor->l2_bytes = bytes;
      break;
    }
  }
  return true;
}

x86_processor x86_host_processor(void) {
  enum { YMM_STATE = 0x6, ZMM_STATE = 0xE6 };
  x86_processor processor = {.l1_bytes = 32 << 10, .l2_bytes = 256 << 10};
  if (!has_all(ask(1, 0).ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_POPCNT))
    return processor;
  unsigned state = state_saved_by_system();
  unsigned features = ask(7, 0).ebx;
  processor.has_avx2 = has_all(state, YMM_STATE) &&
                       has_all(features, bit_AVX2 | bit_BMI | bit_BMI2) &&
                       has_all(ask(0x80000001, 0).ecx, bit_LZCNT);
  processor.has_avx512 =
      processor.has_avx2 && has_all(state, ZMM_STATE) &&
      has_all(features, bit_AVX512F | bit_AVX512VL | bit_AVX512DQ | bit_AVX512BW);
  if (!read_caches(4, &processor)) read_caches(0x8000001D, &processor);
  return processor;
}

#else

x86_processor x86_host_processor(void) { return (x86_processor){0}; }

#endif
