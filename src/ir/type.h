// The types of values in a graph. Types are immutable, and live in an arena.
#ifndef HLORUN_IR_TYPE_H
#define HLORUN_IR_TYPE_H

#include "base/arena.h"
#include "hlorun/types.h"

enum { IR_MAX_RANK = 64, IR_DYNAMIC = -1 };
// Bounds the product of an element's size and all dimensions that are above zero.
#define IR_MAX_BYTES ((int64_t)1 << 46)

typedef enum { DTYPE_BOOL, DTYPE_SIGNED, DTYPE_UNSIGNED, DTYPE_FLOAT, DTYPE_COMPLEX } dtype_kind;

enum { DTYPE_COUNT = HLORUN_TF32 + 1, TF32_UNUSED_BITS = 13 };

// Which bit patterns of a floating type are not numbers, and so what overflow gives.
typedef enum {
  FLOAT_IEEE,         // the top exponent holds the infinities and NaNs
  FLOAT_NAN_AT_TOP,   // no infinity; all ones is NaN, of either sign; overflow gives NaN
  FLOAT_NAN_AT_ZERO,  // no infinity and no -0, whose bits are NaN; overflow gives NaN
  FLOAT_FINITE,       // overflow saturates, and NaN is stored as -0
  FLOAT_POWER_OF_TWO  // no sign, zero or mantissa; all ones is NaN, as is all that is out of range
} float_specials;

typedef struct float_format {
  int exponent_bits, mantissa_bits, bias;
  float_specials specials;
} float_format;

float_format dtype_float_format(hlorun_dtype dtype);  // of a floating type
dtype_kind dtype_kind_of(hlorun_dtype dtype);
int dtype_size(hlorun_dtype dtype);          // bytes in memory
int dtype_bits(hlorun_dtype dtype);          // 1 for a boolean
const char *dtype_name(hlorun_dtype dtype);  // as MLIR spells it: "i1", "ui8", "complex<f32>"
hlorun_dtype dtype_lookup(const char *name, size_t length);  // or HLORUN_DTYPE_NONE
hlorun_dtype dtype_real_part(hlorun_dtype dtype);            // of a real type, the type itself
int dtype_mantissa_bits(hlorun_dtype dtype);                 // stored ones, of a floating type

static inline bool dtype_is_float(hlorun_dtype t) { return dtype_kind_of(t) == DTYPE_FLOAT; }
static inline bool dtype_is_complex(hlorun_dtype t) { return dtype_kind_of(t) == DTYPE_COMPLEX; }
static inline bool dtype_is_signed(hlorun_dtype t) { return dtype_kind_of(t) == DTYPE_SIGNED; }
static inline bool dtype_is_integer(hlorun_dtype t) {
  return dtype_is_signed(t) || dtype_kind_of(t) == DTYPE_UNSIGNED;
}

// Neither C nor a processor computes in it: integers and floats of under 8 and 16 bits, and tf32.
static inline bool dtype_is_narrow(hlorun_dtype t) {
  return t == HLORUN_TF32 || (dtype_is_float(t) && dtype_bits(t) < 16) ||
         (dtype_is_integer(t) && dtype_bits(t) < 8);
}
static inline hlorun_dtype dtype_unsigned_of_size(hlorun_dtype t) {  // of a real type, in memory
  if (dtype_size(t) <= 2) return dtype_size(t) == 1 ? HLORUN_U8 : HLORUN_U16;
  return dtype_size(t) == 4 ? HLORUN_U32 : HLORUN_U64;
}

// One element of a real type, through double or int64_t. Stores round to nearest even, or wrap;
// a float stored as an integer truncates and saturates, and a boolean is whether it is not zero.
double dtype_load_float(hlorun_dtype dtype, const void *element);     // floating types only
int64_t dtype_load_integer(hlorun_dtype dtype, const void *element);  // booleans and integers only
void dtype_store_float(hlorun_dtype dtype, void *element, double value);
void dtype_store_integer(hlorun_dtype dtype, void *element, int64_t value);

// The range of an integer type, as far as int64_t reaches.
int64_t dtype_lowest(hlorun_dtype dtype);
int64_t dtype_highest(hlorun_dtype dtype);

// A floating-point element as MLIR reads it, with the fewest digits that give the same bits back.
typedef struct {
  char text[48];
} float_spelling;
float_spelling dtype_spell_float(hlorun_dtype dtype, const void *element);

// An element stands for (stored - zero_point) * scale.
typedef struct ir_quantization {
  hlorun_dtype expressed;
  int axis;   // along which the parameters vary; -1 if there is one pair for the whole tensor
  int count;  // of pairs
  const double *scales;
  const int64_t *zero_points;
  int64_t min, max;  // of what is stored
} ir_quantization;

bool ir_quantization_equal(const ir_quantization *a, const ir_quantization *b);  // each may be NULL

typedef enum { IR_TENSOR, IR_TOKEN, IR_TUPLE_TYPE } ir_type_kind;

typedef struct ir_type {
  ir_type_kind kind;
  hlorun_dtype dtype;     // HLORUN_DTYPE_NONE unless a tensor
  int rank;               // 0 unless a tensor
  const int64_t *dims;    // each may be IR_DYNAMIC
  int64_t count;          // elements, or IR_DYNAMIC; 0 unless a tensor
  const int64_t *bounds;  // NULL, or each dimension's largest size: IR_DYNAMIC where it has none
  bool unranked;          // then `rank` is 0 and `count` is IR_DYNAMIC
  int member_count;       // of a tuple
  const struct ir_type *const *members;
  const ir_quantization *quantization;  // or NULL; with it, `dtype` is the storage type
} ir_type;

static inline bool ir_dims_compatible(int64_t a, int64_t b) {
  return a == b || a == IR_DYNAMIC || b == IR_DYNAMIC;
}

// The most that a dimension can be: its size, its bound, or else IR_DYNAMIC.
static inline int64_t ir_type_limit(const ir_type *type, int64_t d) {
  return type->dims[d] == IR_DYNAMIC && type->bounds ? type->bounds[d] : type->dims[d];
}

// What the elements stand for: a quantized type's expressed type, else `dtype`.
static inline hlorun_dtype ir_type_expressed(const ir_type *type) {
  return type->quantization ? type->quantization->expressed : type->dtype;
}

bool ir_type_equal(const ir_type *a, const ir_type *b);
// Equal, but for ranks and dimensions that either leaves open, within its bounds.
bool ir_type_compatible(const ir_type *a, const ir_type *b);
bool ir_type_shapes_compatible(const ir_type *a, const ir_type *b);
bool ir_type_same_shape(const ir_type *a, const ir_type *b);
bool ir_type_is_static(const ir_type *type);
int ir_type_leaf_count(const ir_type *type);  // with tuples flattened
int64_t ir_type_bytes(const ir_type *type);   // of a static tensor or a token
// Row-major, in elements.
void ir_type_strides(const ir_type *type, int64_t *strides);

// Hands the type's MLIR spelling to `write`, piece by piece.
typedef void ir_text_sink(void *context, const char *text);
void ir_type_spell(const ir_type *type, ir_text_sink *write, void *context);

// "tensor<2x3xf32>", for messages; cut short where it does not fit.
typedef struct {
  char text[160];
} ir_type_name;
ir_type_name ir_type_to_name(const ir_type *type);

#endif
