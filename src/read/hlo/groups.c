// Tables of integers: paddings, and the devices of collectives in each of their spellings.
#include "read/hlo/model.h"

enum { MOST_DEVICES = 1 << 16 };

static int64_t *new_matrix(hlo_module *h, int64_t height, int64_t width, ir_attr *out) {
  if (height * width > MOST_DEVICES) {
    HLO_UNSUPPORTED(h, "a list of devices may have at most %d entries", MOST_DEVICES);
    return NULL;
  }
  int64_t *items = ir_allocate(&h->m.b, (size_t)(height * width), sizeof *items);
  *out = (ir_attr){.kind = IR_ATTR_TENSOR,
                   .type = ir_tensor_type(&h->m.b, HLORUN_I64, 2, (int64_t[]){height, width}),
                   .data = items};
  return out->type ? items : NULL;
}

bool hlo_matrix(hlo_module *h, ir_ints items, int width, ir_attr *out) {
  int height = items.count / width;
  int64_t *copy = new_matrix(h, height, width, out);
  for (int i = 0; copy && i < height * width; i++) copy[i] = items.items[i];
  return copy != NULL;
}

bool hlo_rows(hlo_module *h, hlo_row_list rows, ir_attr *out) {
  int64_t width = 0;
  for (int i = 0; i < rows.count; i++) width = max_i64(width, rows.items[i].count);
  int64_t *next = new_matrix(h, rows.count, width, out);
  for (int i = 0; next && i < rows.count; i++)
    for (int j = 0; j < width; j++) *next++ = j < rows.items[i].count ? rows.items[i].items[j] : -1;
  return next != NULL;
}

static bool fail_groups(hlo_module *h) {
  return HLO_INVALID(h, "the replica groups do not divide an array of up to %d devices",
                     MOST_DEVICES);
}

bool hlo_iota_groups(hlo_module *h, int64_t size, ir_ints dims, ir_ints permutation, ir_attr *out) {
  int64_t strides[IR_MAX_RANK];
  int64_t count = 1;
  if (dims.count > IR_MAX_RANK || (permutation.count != 0 && permutation.count != dims.count))
    return fail_groups(h);
  for (int d = dims.count - 1; d >= 0; d--) {
    strides[d] = count;
    if (dims.items[d] < 1 || dims.items[d] > MOST_DEVICES / count ||
        (permutation.count > 0 && !ir_ints_contain(permutation, d)))
      return fail_groups(h);
    count *= dims.items[d];
  }
  if (size < 1 || count % size != 0) return fail_groups(h);
  int64_t *devices = new_matrix(h, count / size, size, out);
  for (int64_t i = 0; devices && i < count; i++) {
    int64_t rest = i;
    for (int d = dims.count - 1; d >= 0; d--) {
      int64_t axis = permutation.count > 0 ? permutation.items[d] : d;
      devices[i] += rest % dims.items[axis] * strides[axis];
      rest /= dims.items[axis];
    }
  }
  return devices != NULL;
}

// A part of a mesh, as a digit of the position in it.
typedef struct {
  int64_t stride, size;
} mesh_digit;

static bool find_digit(const hlo_mesh_groups *mesh, hlo_axis axis, int64_t count, mesh_digit *out) {
  CHECK(axis.index >= 0 && axis.index < mesh->axis_sizes.count);
  int64_t whole = mesh->axis_sizes.items[axis.index];
  if (axis.size == 0) axis = (hlo_axis){axis.index, 1, whole};
  CHECK(axis.size > 0 && axis.outer_size > 0 && whole % axis.size == 0 &&
        whole / axis.size % axis.outer_size == 0);
  for (int d = 0; d < axis.index; d++) count /= mesh->axis_sizes.items[d];
  *out = (mesh_digit){count / axis.outer_size / axis.size, axis.size};
  return true;
}

static bool starts_group(const mesh_digit *digits, int count, int64_t position) {
  for (int i = 0; i < count; i++) CHECK(position / digits[i].stride % digits[i].size == 0);
  return true;
}

static int64_t member_offset(const mesh_digit *digits, int count, int64_t width, int64_t member) {
  int64_t offset = 0;
  for (int i = 0; i < count; i++) {
    width /= digits[i].size;
    offset += member / width % digits[i].size * digits[i].stride;
  }
  return offset;
}

bool hlo_groups_of_mesh(hlo_module *h, const hlo_mesh_groups *mesh, ir_attr *out) {
  int64_t count = 1;
  for (int d = 0; d < mesh->axis_sizes.count; d++) {
    int64_t size = mesh->axis_sizes.items[d];
    if (size < 1 || size > MOST_DEVICES / count) return fail_groups(h);
    count *= size;
  }
  mesh_digit digits[IR_MAX_RANK];
  int digit_count = mesh->axes.count;
  int64_t width = 1;
  for (int i = 0; i < digit_count; i++) {
    if (i == IR_MAX_RANK || !find_digit(mesh, mesh->axes.items[i], count, &digits[i]) ||
        count % (width *= digits[i].size) != 0)
      return fail_groups(h);
  }
  int64_t id_count = ir_attr_int_count(&mesh->device_ids);
  if (id_count > 0 && id_count != count) return fail_groups(h);
  int64_t *devices = new_matrix(h, count / width, width, out);
  int64_t filled = 0;
  for (int64_t first = 0; devices && first < count; first++) {
    for (int64_t member = 0; member < width && starts_group(digits, digit_count, first); member++) {
      int64_t position = first + member_offset(digits, digit_count, width, member);
      if (position >= count || filled == count) return fail_groups(h);
      devices[filled++] = id_count > 0 ? ir_attr_int_at(&mesh->device_ids, position) : position;
    }
  }
  return devices && (filled == count || fail_groups(h));
}
