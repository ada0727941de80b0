// Element types, shapes and layouts.
#include "read/hlo/model.h"

static const hlo_element elements[] = {
    {"f32", HLORUN_F32, 11, 8},
    {"s32", HLORUN_I32, 4, 4},
    {"pred", HLORUN_BOOL, 1, 2},
    {"s2", HLORUN_I2, 26, 26},
    {"s4", HLORUN_I4, 21, 21},
    {"s8", HLORUN_I8, 2, 15},
    {"s16", HLORUN_I16, 3, 17},
    {"s64", HLORUN_I64, 5, 5},
    {"u2", HLORUN_U2, 27, 27},
    {"u4", HLORUN_U4, 22, 22},
    {"u8", HLORUN_U8, 6, 3},
    {"u16", HLORUN_U16, 7, 16},
    {"u32", HLORUN_U32, 8, 6},
    {"u64", HLORUN_U64, 9, 7},
    {"f16", HLORUN_F16, 10, 11},
    {"bf16", HLORUN_BF16, 16, 13},
    {"f64", HLORUN_F64, 12, 9},
    {"c64", HLORUN_C64, 15, 12},
    {"c128", HLORUN_C128, 18, 18},
    {"f4e2m1fn", HLORUN_F4E2M1FN, 32, 32},
    {"f6e2m3fn", HLORUN_F6E2M3FN, 36, 36},
    {"f6e3m2fn", HLORUN_F6E3M2FN, 35, 35},
    {"f8e3m4", HLORUN_F8E3M4, 29, 29},
    {"f8e4m3", HLORUN_F8E4M3, 28, 28},
    {"f8e4m3fn", HLORUN_F8E4M3FN, 20, 20},
    {"f8e4m3fnuz", HLORUN_F8E4M3FNUZ, 25, 25},
    {"f8e4m3b11fnuz", HLORUN_F8E4M3B11FNUZ, 23, 23},
    {"f8e5m2", HLORUN_F8E5M2, 19, 19},
    {"f8e5m2fnuz", HLORUN_F8E5M2FNUZ, 24, 24},
    {"f8e8m0fnu", HLORUN_F8E8M0FNU, 33, 33},
};

const hlo_element *hlo_element_named(span name) {
  for (size_t i = 0; i < COUNT_OF(elements); i++)
    if (span_is(name, elements[i].name)) return &elements[i];
  return NULL;
}

const hlo_element *hlo_element_numbered(int64_t number) {
  for (size_t i = 0; i < COUNT_OF(elements); i++)
    if (elements[i].number == number) return &elements[i];
  return NULL;
}

const hlo_element *hlo_element_of(hlorun_dtype dtype) {
  for (size_t i = 0; i < COUNT_OF(elements); i++)
    if (elements[i].dtype == dtype) return &elements[i];
  return NULL;
}

static bool set_layout(hlo_module *h, ir_ints layout, hlo_shape *out) {
  int rank = out->type->rank;
  if (layout.count == 0) {
    int64_t *row_major = HLO_ARRAY(h, int64_t, rank);
    CHECK(row_major);
    for (int d = 0; d < rank; d++) row_major[d] = rank - 1 - d;
    layout = (ir_ints){rank, row_major};
  }
  bool fits = layout.count == rank;
  for (int d = 0; fits && d < rank; d++) fits = ir_ints_contain(layout, d);
  out->layout = layout;
  return fits ||
         HLO_INVALID(h, "the layout of %s must list each dimension once", TYPE_NAME(out->type));
}

bool hlo_array_shape(hlo_module *h, hlorun_dtype dtype, ir_ints dims, ir_ints bounded,
                     ir_ints layout, hlo_shape *out) {
  int64_t sizes[IR_MAX_RANK];
  int64_t bounds[IR_MAX_RANK];
  ir_type model = {.dtype = dtype, .rank = dims.count, .dims = sizes};
  if (dims.count > IR_MAX_RANK) return ir_tensor_type(&h->m.b, dtype, dims.count, NULL);  // refuses
  for (int d = 0; d < dims.count; d++) {
    bool is_dynamic = d < bounded.count && bounded.items[d];
    sizes[d] = is_dynamic ? IR_DYNAMIC : dims.items[d];
    bounds[d] = is_dynamic && dims.items[d] >= 0 ? dims.items[d] : IR_DYNAMIC;
    if (bounds[d] != IR_DYNAMIC) model.bounds = bounds;
  }
  *out = (hlo_shape){.type = ir_make_type(&h->m.b, &model), .leaf_count = 1};
  return out->type && set_layout(h, layout, out);
}

bool hlo_tuple_shape(hlo_module *h, hlo_shape_list members, hlo_shape *out) {
  *out = (hlo_shape){.member_count = members.count, .members = members.items};
  for (int i = 0; i < members.count; i++) {
    members.items[i].first_leaf = out->leaf_count;
    if (__builtin_add_overflow(out->leaf_count, members.items[i].leaf_count, &out->leaf_count))
      return HLO_UNSUPPORTED(h, "a tuple has too many members");
  }
  return hlo_ok(h);
}

bool hlo_is_row_major(const hlo_shape *shape) {
  int64_t last = INT64_MAX;
  for (int i = 0; i < shape->layout.count; i++) {
    int64_t d = shape->layout.items[i];
    if (shape->type->dims[d] == 1) continue;
    if (d > last) return false;
    last = d;
  }
  return true;
}

const hlo_shape *hlo_leaf(const hlo_shape *shape, int index) {
  while (!shape->type) {
    // The last member that starts at or before the leaf.
    int low = 0;
    for (int high = shape->member_count; high - low > 1;) {
      int middle = low + (high - low) / 2;
      *(shape->members[middle].first_leaf <= index ? &low : &high) = middle;
    }
    shape = &shape->members[low];
    index -= shape->first_leaf;
  }
  return shape;
}

int hlo_leaf_at_path(const hlo_shape *shape, ir_ints path) {
  int leaf = 0;
  for (int i = 0; i < path.count; i++) {
    if (path.items[i] < 0 || path.items[i] >= shape->member_count) return -1;
    shape = &shape->members[path.items[i]];
    leaf += shape->first_leaf;
  }
  return shape->type ? leaf : -1;
}
