// Ahead-of-time compilation to C source.
#include "hlorun/aot.h"

#include <inttypes.h>

#include "api/donation.h"
#include "api/program.h"
#include "cpu/c/c.h"
#include "passes/refine.h"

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

typedef struct generation {
  const hlorun_aot_options *options;
  arena memory;
  hlorun_program *refined;  // or NULL, if the entry serves as it is
  hlorun_error *err;
} generation;

static hlorun_status check_static(const port_list *arguments, hlorun_error *err) {
  for (int i = 0; i < arguments->count; i++) {
    const hlorun_tensor_info *info = &arguments->items[i].info;
    if (!tensor_is_static(info))
      return FAIL_ARGUMENT(err,
                           "%s is %s, and C output needs fixed shapes: give its shape first, "
                           "through hlorun_program_refine",
                           port_label_of(arguments, (size_t)i).text, tensor_type_name(info).text);
  }
  return HLORUN_OK;
}

// The options count positions in `entry`. `taken` is that, perhaps without its platform index.
static hlorun_status mark_bound(const generation *g, const hlorun_signature *entry,
                                const hlorun_signature *taken, bool *is_bound) {
  for (size_t i = 0; i < g->options->bound_count; i++)
    TRY(port_mark_bound(entry, g->options->bound[i], is_bound, g->err));
  for (int from = 0, to = 0; to < taken->arguments.count; from++)
    if (entry->arguments.items[from].origin == taken->arguments.items[to].origin)
      is_bound[to++] = is_bound[from];
  return HLORUN_OK;
}

static hlorun_status refine_if_needed(generation *g, hlorun_program *program,
                                      const hlorun_signature *entry) {
  refine_needs needs;
  TRY(refine_find_needs(&program->module, entry->source, &g->memory, &needs, g->err));
  hlorun_compile_options options = {.struct_size = sizeof options, .entry = g->options->entry};
  return needs.refinement ? hlorun_program_refine(program, &options, &g->refined, g->err)
                          : HLORUN_OK;
}

static hlorun_status generate(generation *g, hlorun_program *program, c_files *out) {
  const hlorun_signature *entry = NULL;
  TRY(hlorun_program_find_signature(program, g->options->entry, &entry, g->err));
  TRY(check_static(&entry->arguments, g->err));
  TRY(refine_if_needed(g, program, entry));
  const hlorun_signature *taken = g->refined ? &g->refined->signatures[0] : entry;
  arena *memory = &g->memory;
  bool *is_bound = ARENA_ARRAY(memory, bool, entry->arguments.count);
  int *donors = ARENA_ARRAY(memory, int, taken->results.count);
  c_request request = {.allocator = memory->allocator,
                       .module = g->refined ? &g->refined->module : &program->module,
                       .entry = taken->source,
                       .name = g->options->name,
                       .targets = (unsigned)g->options->targets,
                       .argument_names = names_of(&taken->arguments, memory),
                       .result_names = names_of(&taken->results, memory),
                       .is_bound = is_bound,
                       .donors = donors};
  if (memory->failed) return FAIL_NO_MEMORY(g->err);
  TRY(mark_bound(g, entry, taken, is_bound));
  TRY(donation_pair(taken, NULL, 0, memory, donors, g->err));
  for (int i = 0; i < taken->results.count; i++)
    if (donors[i] >= 0 && is_bound[donors[i]]) donors[i] = -1;
  return c_generate(&request, out, g->err);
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
  generation g = {&chosen, {.allocator = program->client->context.allocator}, .err = err};
  fenv_t found = enter_default_float_environment();
  hlorun_status status = generate(&g, program, &aot->files);
  fesetenv(&found);
  hlorun_program_free(g.refined);
  arena_free(&g.memory);
  if (status == HLORUN_OK)
    *out = aot;
  else
    hlorun_aot_free(aot);
  return status;
}

const char *hlorun_aot_source(const hlorun_aot *aot) { return aot ? aot->files.source.data : ""; }
const char *hlorun_aot_header(const hlorun_aot *aot) { return aot ? aot->files.header.data : ""; }
uint64_t hlorun_aot_targets(const hlorun_aot *aot) { return aot ? aot->files.targets : 0; }

void hlorun_aot_free(hlorun_aot *aot) {
  if (!aot) return;
  text_free(&aot->files.source);
  text_free(&aot->files.header);
  client_free_handle(aot->client, aot);
}
