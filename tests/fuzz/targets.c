// The targets for program formats and tensor files.
#include "fuzz/targets.h"

#include <stdlib.h>

#include "api/program.h"
#include "hlorun/io.h"
#include "ir/verify.h"
#include "read/bytecode/bytecode.h"
#include "read/hlo_proto/hlo_proto.h"
#include "read/hlo_text/hlo_text.h"
#include "read/jax_export/jax_export.h"
#include "support/api_fixture.h"
#include "support/scratch_folder.h"

// ---- Programs: what loads must be a valid graph, and must print ----

static bool discard(void *user_data, const char *text, size_t size) {
  (void)user_data, (void)text, (void)size;
  return true;
}

static bool load(byte_reader input) {
  fuzz_trial t;
  fuzz_trial_start(&t, HLORUN_ENGINE_EVAL);
  fuzz_maybe_fail_allocation(&t, input, 11);
  hlorun_program *program = NULL;
  bool loaded = fuzz_accepts(
      &t, hlorun_program_load(t.client, input.at, bytes_left(&input), NULL, &program, &t.err));
  if (loaded) {
    hlorun_status status = ir_verify_module(&program->module, &t.err);
    fuzz_require(status == HLORUN_OK || status == HLORUN_OUT_OF_MEMORY, t.err.message);
    fuzz_accepts(&t, hlorun_program_print(program, discard, NULL, &t.err));
  }
  hlorun_program_free(program);
  fuzz_trial_finish(&t);
  return loaded;
}

// The content decides the format, so each target passes over what would go to another reader.
static bool bytecode(byte_reader input) { return is_bytecode(input) && load(input); }
static bool jax_export(byte_reader input) { return is_jax_export(input) && load(input); }
static bool hlo_proto(byte_reader input) { return is_hlo_proto(input) && load(input); }
static bool hlo_text(byte_reader input) { return is_hlo_text(input) && load(input); }
static bool mlir_text(byte_reader input) {
  return !is_bytecode(input) && !is_jax_export(input) && !is_hlo_proto(input) &&
         !is_hlo_text(input) && load(input);
}

// ---- Tensor files ----

static scratch_path folder;

static void remove_folder(void) { scratch_folder_remove(&folder); }

// Beside the input lie the files that an index or a torch_xla folder may name.
static scratch_path write_input(const char *name, byte_reader input) {
  static const char shard[] =
      "\x35\0\0\0\0\0\0\0{\"w\":{\"dtype\":\"U8\",\"shape\":[1],\"data_offsets\":[0,1]}}.";
  static const char array[] =
      "\x93NUMPY\1\0\x32\0{'descr':'<f4','fortran_order':False,'shape':(4,)}0123456789abcdef";
  if (!folder.text[0]) {
    folder = scratch_folder_create();
    atexit(remove_folder);
    scratch_write(&folder, "shard", shard, sizeof shard - 1);
    scratch_write(&folder, "data/w", array, sizeof array - 1);
    scratch_write(&folder, "constants/0", array, sizeof array - 1);
    scratch_write_text(&folder, "functions/forward.bytecode", affine_program);
  }
  return scratch_write(&folder, name, input.at, bytes_left(&input));
}

// Touches both ends, since a buffer may be a mapped part of a file.
static bool accepts_buffer(fuzz_trial *t, hlorun_status status, hlorun_buffer **buffer) {
  if (!fuzz_accepts(t, status)) return false;
  size_t size = hlorun_buffer_info(*buffer)->byte_size;
  const volatile char *data = hlorun_buffer_data(*buffer);
  if (size > 0) (void)(data[0] + data[size - 1]);
  hlorun_buffer_free(*buffer);
  return true;
}

static bool read_entries(fuzz_trial *t, hlorun_weights *weights) {
  bool all_read = weights != NULL;
  for (size_t i = 0; weights && i < hlorun_weights_count(weights); i++) {
    hlorun_buffer *buffer = NULL;
    const char *name = hlorun_weights_info(weights, i)->name;
    all_read &=
        accepts_buffer(t, hlorun_weights_read(weights, t->client, name, &buffer, &t->err), &buffer);
  }
  hlorun_weights_free(weights);
  return all_read;
}

// Any of .npy, .npz, safetensors and an index of shards, as weights and as one argument.
static bool tensor_file(byte_reader input) {
  fuzz_trial t;
  fuzz_trial_start(&t, HLORUN_ENGINE_EVAL);
  scratch_path path = write_input("input", input);
  hlorun_tensor_info argument = {"w", HLORUN_BF16, 2, .dims = (int64_t[]){HLORUN_DYNAMIC, 2}};
  hlorun_buffer *buffer = NULL;
  accepts_buffer(&t, hlorun_argument_read(t.client, path.text, &argument, &buffer, &t.err),
                 &buffer);
  hlorun_weights *weights = NULL;
  fuzz_accepts(&t, hlorun_weights_open(path.text, &weights, &t.err));
  bool all_read = read_entries(&t, weights);
  fuzz_trial_finish(&t);
  return all_read;
}

static bool torch_xla(byte_reader input) {
  fuzz_trial t;
  fuzz_trial_start(&t, HLORUN_ENGINE_EVAL);
  write_input("functions/forward.meta", input);
  hlorun_program *program = NULL;
  hlorun_weights *weights = NULL;
  fuzz_accepts(&t, hlorun_folder_load(t.client, folder.text, &program, &weights, &t.err));
  bool all_read = read_entries(&t, weights);
  hlorun_program_free(program);
  fuzz_trial_finish(&t);
  return all_read;
}

fuzz_target *fuzz_find_target(const char *name) {
  // The tensor formats share their code here, and differ in their seeds.
  static const struct {
    const char *name;
    fuzz_target *target;
  } targets[] = {
      {"mlir_text", mlir_text}, {"bytecode", bytecode},        {"jax_export", jax_export},
      {"hlo_text", hlo_text},   {"hlo_proto", hlo_proto},      {"npy", tensor_file},
      {"npz", tensor_file},     {"safetensors", tensor_file},  {"shard_index", tensor_file},
      {"torch_xla", torch_xla}, {"run", fuzz_compile_and_run},
  };
  for (size_t i = 0; i < COUNT_OF(targets); i++)
    if (strcmp(name, targets[i].name) == 0) return targets[i].target;
  return NULL;
}
