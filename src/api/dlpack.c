// DLPack, in and out.
#include "api/buffer.h"
#include "api/strided.h"

enum { DL_MAJOR = 1, DL_MINOR = 1 };  // 1.1 brought the narrow floating types
enum { DL_CUDA_HOST = 3, DL_ROCM_HOST = 11 };
enum { DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6, DL_FIRST_NARROW_FLOAT = 7 };

// By their names in MLIR, in the order of DLPack's codes.
static const char *const narrow_floats[] = {"f8E3M4",     "f8E4M3",   "f8E4M3B11FNUZ", "f8E4M3FN",
                                            "f8E4M3FNUZ", "f8E5M2",   "f8E5M2FNUZ",    "f8E8M0FNU",
                                            "f6E2M3FN",   "f6E3M2FN", "f4E2M1FN"};

// False if DLPack has no such type.
static bool encode_dtype(hlorun_dtype dtype, hlorun_dl_tensor *out) {
  if (hlorun_dtype_size(dtype) == 0) return false;
  static const uint8_t codes[] = {[DTYPE_BOOL] = DL_BOOL,
                                  [DTYPE_SIGNED] = HLORUN_DL_INT,
                                  [DTYPE_UNSIGNED] = HLORUN_DL_UINT,
                                  [DTYPE_FLOAT] = HLORUN_DL_FLOAT,
                                  [DTYPE_COMPLEX] = DL_COMPLEX};
  out->code = dtype == HLORUN_BF16 ? DL_BFLOAT : codes[dtype_kind_of(dtype)];
  out->bits = (uint8_t)(dtype == HLORUN_BOOL ? 8 : dtype_bits(dtype));
  out->lanes = 1;
  if (out->code != HLORUN_DL_FLOAT || dtype == HLORUN_F16 || dtype == HLORUN_F32 ||
      dtype == HLORUN_F64)
    return true;
  for (size_t i = 0; i < COUNT_OF(narrow_floats); i++) {
    out->code = (uint8_t)(DL_FIRST_NARROW_FLOAT + i);
    if (strcmp(narrow_floats[i], dtype_name(dtype)) == 0) return true;
  }
  return false;
}

static hlorun_status decode_dtype(const hlorun_dl_tensor *t, uint64_t flags, hlorun_dtype *out,
                                  hlorun_error *err) {
  for (*out = HLORUN_BOOL; hlorun_dtype_size(*out) > 0; ++*out) {
    hlorun_dl_tensor known;
    if (!encode_dtype(*out, &known) || known.code != t->code || known.bits != t->bits ||
        t->lanes != 1)
      continue;
    if (t->bits >= 8 || flags & HLORUN_DL_PADDED_TO_BYTES) return HLORUN_OK;
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "the DLPack tensor packs its %s elements: give each a byte of its own",
                dtype_name(*out));
  }
  return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
              "the DLPack type with code %d, %d bits and %d lanes is not one of hlorun_dtype",
              t->code, t->bits, t->lanes);
}

typedef struct layout {
  bool is_compact, repeats_elements;
} layout;

static hlorun_status examine_strides(const hlorun_dl_tensor *t, const hlorun_tensor_info *type,
                                     layout *out, hlorun_error *err) {
  *out = (layout){.is_compact = true};
  if (!t->strides || type->byte_size == 0) return HLORUN_OK;
  int64_t compact = 1, limit = IR_MAX_BYTES;
  for (int d = t->ndim - 1; d >= 0; compact *= t->shape[d--]) {
    if (t->shape[d] == 1) continue;
    if (t->strides[d] > limit / t->shape[d] || t->strides[d] < -limit / t->shape[d])
      return FAIL_ARGUMENT(err, "the DLPack tensor's stride %d is too large to address", d);
    out->is_compact &= t->strides[d] == compact;
    out->repeats_elements |= t->strides[d] == 0;
  }
  return HLORUN_OK;
}

static hlorun_status lay_over_host(hlorun_buffer *buffer, const hlorun_dl_tensor *t, char *first,
                                   bool is_compact, hlorun_error *err) {
  buffer->space = &host_memory;
  buffer->memory = first;
  if (is_compact && (uintptr_t)first % tensor_alignment(&buffer->info) == 0) return HLORUN_OK;
  size_t size = (size_t)t->ndim * sizeof(int64_t);
  strided_view *view = memory_allocate(buffer->client->context.allocator, sizeof *view + size);
  if (!view) return FAIL_NO_MEMORY(err);
  view->first = first;
  memcpy(view->strides, is_compact ? buffer->dims + t->ndim : t->strides, size);
  buffer->space = &strided_memory;
  buffer->memory = view;
  buffer->owns_memory = true;
  return HLORUN_OK;
}

static hlorun_status lay_over_device(hlorun_buffer *buffer, device_address address, bool is_compact,
                                     hlorun_error *err) {
  hlorun_client *client = buffer->client;
  buffer->space = client->engine->memory;
  if (!buffer->space->view)
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "the DLPack tensor is on a device of type %d, which this client does not use: "
                "copy it to the CPU",
                address.device_type);
  if (!is_compact)
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "the DLPack tensor is on a device and not compact: make it contiguous");
  TRY(buffer->space->view(&client->context, &buffer->info, address, &buffer->memory, err));
  buffer->owns_memory = true;
  return HLORUN_OK;
}

hlorun_status hlorun_buffer_wrap_dlpack(hlorun_client *client, const void *dl_tensor,
                                        uint64_t flags, hlorun_buffer **out, hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  REQUIRE(dl_tensor, err);
  hlorun_dl_tensor t;
  memcpy(&t, dl_tensor, sizeof t);
  hlorun_dtype dtype = HLORUN_DTYPE_NONE;
  hlorun_tensor_info type;
  layout found;
  TRY(decode_dtype(&t, flags, &dtype, err));
  TRY(tensor_info_describe(dtype, t.ndim, t.shape, &type, err));
  TRY(examine_strides(&t, &type, &found, err));
  if (type.byte_size > 0 && !t.data)
    return FAIL_ARGUMENT(err, "the DLPack tensor has elements, but its `data` is NULL");

  hlorun_buffer *buffer = buffer_new(client, &type);
  if (!buffer) return FAIL_NO_MEMORY(err);
  buffer->read_only = flags & HLORUN_DL_READ_ONLY || found.repeats_elements;
  char *first = type.byte_size > 0 ? (char *)t.data + t.byte_offset : t.data;
  bool is_on_host = t.device_type == HLORUN_DL_CPU || t.device_type == DL_CUDA_HOST ||
                    t.device_type == DL_ROCM_HOST;
  device_address address = {first, t.device_type, t.device_id};
  return buffer_deliver(is_on_host ? lay_over_host(buffer, &t, first, found.is_compact, err)
                                   : lay_over_device(buffer, address, found.is_compact, err),
                        buffer, out);
}

static hlorun_status take_over(hlorun_status status, lender owner, hlorun_buffer **out) {
  if (status == HLORUN_OK) {
    (*out)->lender = owner;
  } else {
    owner.release(owner.user_data);
  }
  return status;
}

static void delete_versioned(void *tensor) {
  hlorun_dl_versioned *managed = tensor;
  if (managed->deleter) managed->deleter(managed);
}

static void delete_legacy(void *tensor) {
  hlorun_dl_legacy *managed = tensor;
  if (managed->deleter) managed->deleter(managed);
}

hlorun_status hlorun_buffer_from_dlpack(hlorun_client *client,
                                        struct DLManagedTensorVersioned *tensor,
                                        hlorun_buffer **out, hlorun_error *err) {
  if (out) *out = NULL;
  REQUIRE(tensor, err);
  const hlorun_dl_versioned *managed = (hlorun_dl_versioned *)tensor;
  // Of another major version, only the deleter is sure to be where it is in this one.
  hlorun_status status =
      managed->major == DL_MAJOR
          ? hlorun_buffer_wrap_dlpack(client, &managed->tensor, managed->flags, out, err)
          : FAIL(err, HLORUN_UNSUPPORTED, NO_LOC, "the tensor is of DLPack %u.%u: pass one of 1.x",
                 managed->major, managed->minor);
  return take_over(status, (lender){delete_versioned, tensor}, out);
}

hlorun_status hlorun_buffer_from_dlpack_legacy(hlorun_client *client,
                                               struct DLManagedTensor *tensor, hlorun_buffer **out,
                                               hlorun_error *err) {
  if (out) *out = NULL;
  REQUIRE(tensor, err);
  return take_over(hlorun_buffer_wrap_dlpack(client, tensor, 0, out, err),
                   (lender){delete_legacy, tensor}, out);
}

static hlorun_status describe(hlorun_buffer *buffer, hlorun_dl_tensor *out, hlorun_error *err) {
  TRY(buffer_await(buffer, false, err));
  const hlorun_tensor_info *type = &buffer->info;
  int64_t *dims = (int64_t *)type->dims;
  *out = (hlorun_dl_tensor){.ndim = type->rank, .shape = dims, .strides = dims + type->rank};
  if (!encode_dtype(type->dtype, out))
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC, "DLPack has no type for %s",
                tensor_type_name(type).text);
  device_address address = {buffer->memory, HLORUN_DL_CPU, 0};
  if (buffer->space == &strided_memory) {
    strided_view *view = buffer->memory;
    address.data = view->first;
    out->strides = view->strides;
  } else if (buffer->space != &host_memory) {
    if (!buffer->space->locate)
      return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                  "the engine does not lend its memory: copy it with hlorun_buffer_read");
    TRY(buffer->space->locate(&buffer->client->context, buffer->memory, &address, err));
  }
  out->data = type->byte_size > 0 ? address.data : NULL;
  out->device_type = address.device_type;
  out->device_id = address.device_id;
  return HLORUN_OK;
}

hlorun_status hlorun_buffer_view_dlpack(hlorun_buffer *buffer, void *dl_tensor, hlorun_error *err) {
  REQUIRE(buffer, err);
  REQUIRE(dl_tensor, err);
  hlorun_dl_tensor t;
  TRY(describe(buffer, &t, err));
  memcpy(dl_tensor, &t, sizeof t);
  return HLORUN_OK;
}

static void *start_loan(hlorun_buffer *buffer, const void *managed, size_t size) {
  void *copy = memory_allocate(buffer->client->context.allocator, size);
  if (copy) ref_retain(&buffer->refs);
  return copy ? memcpy(copy, managed, size) : NULL;
}

static void end_loan(hlorun_buffer *buffer, void *managed) {
  memory_release(buffer->client->context.allocator, managed);
  hlorun_buffer_free(buffer);
}

static void end_versioned_loan(hlorun_dl_versioned *self) { end_loan(self->manager, self); }
static void end_legacy_loan(hlorun_dl_legacy *self) { end_loan(self->manager, self); }

hlorun_status hlorun_buffer_to_dlpack(hlorun_buffer *buffer, struct DLManagedTensorVersioned **out,
                                      hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(buffer, err);
  hlorun_dl_versioned managed = {DL_MAJOR, DL_MINOR, buffer, .deleter = end_versioned_loan};
  TRY(describe(buffer, &managed.tensor, err));
  managed.flags = (buffer->read_only ? HLORUN_DL_READ_ONLY : 0) |
                  (managed.tensor.bits < 8 ? HLORUN_DL_PADDED_TO_BYTES : 0);
  *out = start_loan(buffer, &managed, sizeof managed);
  return *out ? HLORUN_OK : FAIL_NO_MEMORY(err);
}

hlorun_status hlorun_buffer_to_dlpack_legacy(hlorun_buffer *buffer, struct DLManagedTensor **out,
                                             hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(buffer, err);
  hlorun_dl_legacy managed = {.manager = buffer, .deleter = end_legacy_loan};
  TRY(describe(buffer, &managed.tensor, err));
  if (buffer->read_only || managed.tensor.bits < 8)
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "a legacy DLPack tensor cannot say that %s: use hlorun_buffer_to_dlpack",
                buffer->read_only ? "it is read-only" : "its elements are padded to bytes");
  *out = start_loan(buffer, &managed, sizeof managed);
  return *out ? HLORUN_OK : FAIL_NO_MEMORY(err);
}
