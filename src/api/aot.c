// Ahead-of-time compilation to C source.
#include "hlorun/aot.h"

#include <inttypes.h>

#include "api/donation.h"
#include "api/program.h"
#include "cpu/c/c.h"

struct hlorun_aot {
  hlorun_client *client;
  c_files files;
};

_Static_assert(HLORUN_AOT_AVX512 == 1 << C_AVX512 && HLORUN_AOT_AVX2 == 1 << C_AVX2 &&
                   HLORUN_AOT_SIMD128 == 1 << C_SIMD128 && HLORUN_AOT_C99 == 1 << C_PLAIN,
               "a public target is the bit of an internal one");

static const char **names_of(const port_list *ports, arena *memory) {
  const char **names = ARENA_ARRAY(memory, const char *, ports->count);
  for (int i = 0; names && i < ports->count; i++) names[i] = ports->items[i].info.name;
  return names;
}

static hlorun_status check_static(const port_list *arguments, hlorun_error *err) {
  for (int i = 0; i < arguments->count; i++) {
    const hlorun_tensor_info *info = &arguments->items[i].info;
    bool is_open = info->rank == HLORUN_DYNAMIC;
    for (int d = 0; d < info->rank; d++) is_open |= info->dims[d] == HLORUN_DYNAMIC;
    char type[160];
    if (is_open)
      return FAIL_ARGUMENT(err,
                           "%s is %s, and C output needs fixed shapes: give its shape first, "
                           "through hlorun_program_refine",
                           port_label_of(arguments, (size_t)i).text,
                           hlorun_type_name(info, type, sizeof type));
  }
  return HLORUN_OK;
}

static hlorun_status mark_bound(const hlorun_signature *entry, const hlorun_aot_options *options,
                                bool *is_bound, hlorun_error *err) {
  for (size_t i = 0; i < options->bound_count; i++) {
    size_t index = options->bound[i];
    TRY(port_check_index(entry, index, err));
    if (is_bound[index])
      return FAIL_ARGUMENT(err, "%s is bound twice", port_label_of(&entry->arguments, index).text);
    is_bound[index] = true;
  }
  return HLORUN_OK;
}

static hlorun_status generate(hlorun_program *program, const hlorun_aot_options *options,
                              arena *memory, c_files *out, hlorun_error *err) {
  const hlorun_signature *entry = NULL;
  TRY(hlorun_program_find_signature(program, options->entry, &entry, err));
  TRY(check_static(&entry->arguments, err));
  bool *is_bound = ARENA_ARRAY(memory, bool, entry->arguments.count);
  int *donors = ARENA_ARRAY(memory, int, entry->results.count);
  c_request request = {.allocator = memory->allocator,
                       .module = &program->module,
                       .entry = entry->source,
                       .name = options->name,
                       .targets = (unsigned)options->targets,
                       .argument_names = names_of(&entry->arguments, memory),
                       .result_names = names_of(&entry->results, memory),
                       .is_bound = is_bound,
                       .donors = donors};
  if (memory->failed) return FAIL_NO_MEMORY(err);
  TRY(mark_bound(entry, options, is_bound, err));
  TRY(donation_pair(entry, NULL, 0, memory, donors, err));
  for (int i = 0; i < entry->results.count; i++)
    if (donors[i] >= 0 && is_bound[donors[i]]) donors[i] = -1;
  return c_generate(&request, out, err);
}

hlorun_status hlorun_aot_generate(hlorun_program *program, const hlorun_aot_options *options,
                                  hlorun_aot **out, hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(program, err);
  REQUIRE(options, err);
  hlorun_aot_options chosen;
  TRY(READ_OPTIONS(hlorun_aot_options, options, &chosen, err));
  if (!chosen.name) return FAIL_ARGUMENT(err, "%s: `options->name` is NULL", __func__);
  if (chosen.bound_count > 0) REQUIRE(options->bound, err);
  if (chosen.targets >> C_TARGET_COUNT)
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "the targets 0x%" PRIx64 " hold one that hlorun %s does not have", chosen.targets,
                hlorun_version());

  hlorun_aot *aot = client_new_handle(program->client, sizeof *aot);
  if (!aot) return FAIL_NO_MEMORY(err);
  aot->client = program->client;
  arena memory = {.allocator = program->client->context.allocator};
  fenv_t found = enter_default_float_environment();
  hlorun_status status = generate(program, &chosen, &memory, &aot->files, err);
  fesetenv(&found);
  arena_free(&memory);
  if (status == HLORUN_OK)
    *out = aot;
  else
    hlorun_aot_free(aot);
  return status;
}

const char *hlorun_aot_source(const hlorun_aot *aot) { return aot->files.source.data; }
const char *hlorun_aot_header(const hlorun_aot *aot) { return aot->files.header.data; }
uint64_t hlorun_aot_targets(const hlorun_aot *aot) { return aot->files.targets; }

void hlorun_aot_free(hlorun_aot *aot) {
  if (!aot) return;
  text_free(&aot->files.source);
  text_free(&aot->files.header);
  client_free_handle(aot->client, aot);
}
