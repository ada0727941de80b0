// The kernel IR as back ends see it: flat SSA with structured loops and branches.
//
// A function is an array of instructions in execution order. A value is the index of the
// instruction that defines it, and 0 means none. Every type fits one register of the target, and
// the target has said yes to every instruction (see has_op). Nothing traps but a bad address.
#ifndef HLORUN_CPU_KERNEL_KIR_H
#define HLORUN_CPU_KERNEL_KIR_H

#include "base/error.h"
#include "base/text.h"

typedef uint32_t kir_value;

// Integers have no sign: ops do. Addresses are KIR_I64.
typedef enum { KIR_VOID, KIR_BOOL, KIR_I32, KIR_I64, KIR_F32, KIR_F64 } kir_element;

// One lane is a scalar. Lane counts are powers of two. A vector of KIR_BOOL is a mask, with at most
// as many lanes as a register has of KIR_I32; how it is held is the back end's choice.
typedef struct kir_type {
  uint8_t element, lanes;
} kir_type;

// How an element lies in memory. The narrow integers load to KIR_I32 and are cut when stored.
typedef enum {
  KIR_MEM_NATURAL,  // as the value's element, which is not KIR_BOOL
  KIR_MEM_I8,
  KIR_MEM_U8,
  KIR_MEM_I16,
  KIR_MEM_U16,
  // A natural store of a vector that is aligned to its size, past the caches. Only for targets that
  // stream; a fence must follow before another thread reads it.
  KIR_MEM_STREAMED,
} kir_storage;

// Float comparisons use the first six, and are false on NaN but for KIR_NE.
typedef enum {
  KIR_EQ,
  KIR_NE,
  KIR_LT,
  KIR_LE,
  KIR_GT,
  KIR_GE,
  KIR_BELOW,  // unsigned
  KIR_BELOW_EQ,
  KIR_ABOVE,
  KIR_ABOVE_EQ,
} kir_condition;

typedef enum { KIR_NEAREST_EVEN, KIR_DOWN, KIR_UP, KIR_TOWARD_ZERO } kir_rounding;

enum { KIR_NEGATE_PRODUCT = 1, KIR_NEGATE_ADDEND = 2 };

// Operands are a, b and c, and have the result's type unless said otherwise.
// clang-format off
#define KIR_OPS(X) /* id, operands, pure */                                                        \
  X(NOP, 0, false)          /* instruction 0 */                                                    \
  /* Sources. */                                                                                   \
  X(PARAM, 0, true)         /* I64 parameter number imm, below 6; these come first */              \
  X(CONST, 0, true)         /* imm's bits in every lane; 0 or 1 for BOOL */                        \
  X(LANES, 0, true)         /* lanes as they lie in memory at pool + imm; not BOOL */              \
  X(DATA, 0, true)          /* the address of data[imm] */                                         \
  X(STACK, 0, true)         /* the address imm bytes into this function's stack area */            \
  X(FUNCTION, 0, true)      /* the address of functions[imm] */                                    \
  /* Arithmetic on integers, which wrap, and on floats. */                                         \
  X(ADD, 2, true) X(SUB, 2, true) X(MUL, 2, true)                                                  \
  /* Floats. */                                                                                    \
  X(DIV, 2, true) X(SQRT, 1, true)                                                                 \
  X(FMA, 3, true)           /* a * b + c, with the KIR_NEGATE flags of imm */                      \
  X(ROUND, 1, true)         /* imm is a kir_rounding */                                            \
  X(PICK_LESS, 2, true)     /* a < b ? a : b */                                                    \
  X(PICK_GREATER, 2, true)  /* a > b ? a : b */                                                    \
  /* Integers. A divisor is never 0, nor -1 when signed. A shift count is below the width. */      \
  X(SDIV, 2, true) X(UDIV, 2, true) X(SREM, 2, true) X(UREM, 2, true)                              \
  X(UMUL_HIGH, 2, true)     /* the upper half of the unsigned product */                           \
  X(SMIN, 2, true) X(SMAX, 2, true) X(UMIN, 2, true) X(UMAX, 2, true)                              \
  X(SHL, 2, true) X(SHR, 2, true) X(SAR, 2, true)                                                  \
  X(ROTL, 1, true)          /* by imm */                                                           \
  X(POPCOUNT, 1, true) X(CLZ, 1, true)                                                             \
  /* Bits, of any element, floats and BOOL too. */                                                 \
  X(AND, 2, true) X(OR, 2, true) X(XOR, 2, true)                                                   \
  X(AND_NOT, 2, true)       /* a & ~b */                                                           \
  /* Choices. */                                                                                   \
  X(COMPARE, 2, true)       /* gives BOOL; imm is a kir_condition; operands are not BOOL */        \
  X(SELECT, 3, true)        /* a ? b : c; a is BOOL with the same lanes, b and c are not BOOL */   \
  X(MASK_BITS, 1, true)     /* scalar I32 with bit i set where lane i of the mask a is */          \
  /* Conversions, which keep the lane count. */                                                    \
  X(BITCAST, 1, true)       /* between I32 and F32, or I64 and F64 */                              \
  X(SIGN_EXTEND, 1, true) X(ZERO_EXTEND, 1, true) X(TRUNCATE, 1, true) /* between I32 and I64 */   \
  X(FLOAT_RESIZE, 1, true)  /* between F32 and F64 */                                              \
  X(INT_TO_FLOAT, 1, true)  /* signed, any widths */                                               \
  X(FLOAT_TO_INT, 1, true)  /* signed, toward zero; any value if out of range */                   \
  X(HALF_TO_FLOAT, 1, true) /* IEEE half in the low bits of I32, the rest zero, to F32 */          \
  X(FLOAT_TO_HALF, 1, true) /* the reverse, to nearest even */                                     \
  /* Lanes. */                                                                                     \
  X(SPLAT, 1, true)         /* lane imm of a, which may be a scalar, in every lane; not BOOL */    \
  X(EXTRACT, 1, true)       /* the lanes of a from imm, a multiple of the result's lanes */        \
  X(CONCAT, 2, true)        /* a, then b, each of half the lanes. Here and in EXTRACT, */          \
                            /* a BOOL is never a scalar. */                                        \
  X(SHUFFLE, 2, true)       /* lane i is lane pool[imm + i] of a followed by b; not BOOL */        \
  /* Memory, at a + b * scale + imm, at any alignment. b may be 0; scale is 1, 2, 4 or 8; */       \
  /* imm fits 32 bits. Exactly the bytes of the lanes are touched. */                              \
  X(LOAD, 2, false)                                                                                \
  X(STORE, 3, false)        /* stores c */                                                         \
  X(PREFETCH, 2, false)                                                                            \
  /* Calls. The ARGs, scalar integers or floats, come directly before their CALL. */               \
  X(ARG, 1, false)                                                                                 \
  X(CALL, 0, false)         /* externals[imm]; gives a scalar or VOID */                           \
  X(PATCH, 3, true)         /* b, but externals[imm](c) in the lanes where the BOOL a is set, */   \
                            /* which is rare: the common path must not pay for the call */         \
  X(RETURN, 1, false)       /* the scalar I32 a; may stand inside loops and branches */            \
  /* Loops: FOR or LOOP, then PHIs, the body, a NEXT for each PHI in order, END_LOOP. */           \
  /* Of the values of a loop, only its PHIs are used after it. */                                  \
  X(FOR, 2, false)          /* its value is the I64 index, from a while below b, by imm > 0 */     \
  X(LOOP, 0, false)                                                                                \
  X(PHI, 1, false)          /* starts as a */                                                      \
  X(WHILE, 1, false)        /* leaves unless the scalar BOOL a; once, directly in each LOOP */     \
  X(NEXT, 2, false)         /* the PHI a becomes b; all take effect at once */                     \
  X(END_LOOP, 0, false)                                                                            \
  /* Branches: IF, body, YIELDs, ELSE, body, YIELDs, END_IF, a RESULT for each pair of YIELDs. */  \
  X(IF, 1, false)           /* on the scalar BOOL a */                                             \
  X(YIELD, 1, false) X(ELSE, 0, false) X(END_IF, 0, false) X(RESULT, 0, false)
// clang-format on

#define KIR_AS_ENUM(id, ...) KIR_##id,
typedef enum { KIR_OPS(KIR_AS_ENUM) KIR_OP_COUNT } kir_op;

typedef struct kir_insn {
  uint8_t op;
  kir_type type;           // of the result; KIR_VOID if there is none
  uint8_t storage, scale;  // of a memory access
  kir_value a, b, c;
  int64_t imm;
} kir_insn;

// Follows the platform's C convention, with up to six 64-bit parameters and an int result. It ends
// with a RETURN.
typedef struct kir_function {
  const kir_insn *insns;
  int count;
  int stack_size;  // bytes that STACK may address, aligned to 64
} kir_function;

// A C function that generated code calls. Source targets use the name, JIT targets the address.
typedef struct kir_external {
  const char *name;
  void (*address)(void);
} kir_external;

typedef struct kir_data {
  const void *bytes;  // outlives the code
  size_t size;
} kir_data;

typedef struct kir_program {
  const kir_function *functions;  // the entry comes first
  const kir_external *externals;
  const kir_data *data;
  const uint8_t *pool;
  int function_count, external_count, data_count, pool_size;
} kir_program;

static inline kir_type kir_vector(kir_element element, int lanes) {
  return (kir_type){(uint8_t)element, (uint8_t)lanes};
}
static inline kir_type kir_scalar(kir_element element) { return kir_vector(element, 1); }
static inline bool kir_is_float(kir_element e) { return e == KIR_F32 || e == KIR_F64; }
// A boolean counts as 4, since masks go with 32-bit lanes at most.
static inline int kir_element_size(kir_element e) { return e == KIR_I64 || e == KIR_F64 ? 8 : 4; }

static inline int kir_element_bits(kir_element e) { return 8 * kir_element_size(e); }
// The bytes of one lane in memory.
static inline int kir_stored_size(kir_storage storage, kir_element e) {
  if (storage == KIR_MEM_NATURAL || storage == KIR_MEM_STREAMED) return kir_element_size(e);
  return storage <= KIR_MEM_U8 ? 1 : 2;
}
static inline bool kir_same_type(kir_type a, kir_type b) {
  return a.element == b.element && a.lanes == b.lanes;
}

const char *kir_op_name(kir_op op);  // "ADD"
int kir_operand_count(kir_op op);

void kir_print(text_buffer *out, const kir_program *program);
hlorun_status kir_verify(const kir_program *program, const hlorun_allocator *allocator,
                         hlorun_error *err);

#endif
