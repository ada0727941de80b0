// The export.json of an exported folder. Fields that are not known here are ignored.
#include <stdlib.h>

#include "io/folder.h"
#include "io/json/json.h"
#include "io/path.h"
#include "io/report.h"

enum { NEWEST_VERSION = 1 };

static hlorun_status refuse_field(const char *path, const char *field, hlorun_error *err) {
  return IO_FAIL(err, HLORUN_INVALID_INPUT, path,
                 "\"%s\" is not as hlorun.export writes it: export the model again", field);
}

static hlorun_status read_lists(const char *path, manifest *m, hlorun_error *err) {
  const json_t *names = json_object_get(m->document, "arguments");
  const json_t *tolerances = json_object_get(m->document, "tolerances");
  if (!json_is_array(names)) return refuse_field(path, "arguments", err);
  if (!json_is_array(tolerances)) return refuse_field(path, "tolerances", err);
  m->argument_count = json_array_size(names);
  m->result_count = json_array_size(tolerances);
  m->arguments = calloc(m->argument_count + 1, sizeof *m->arguments);
  m->tolerances = calloc(m->result_count + 1, sizeof *m->tolerances);
  if (!m->arguments || !m->tolerances) return IO_FAIL_NO_MEMORY(err, path);
  for (size_t i = 0; i < m->argument_count; i++) {
    m->arguments[i].struct_size = sizeof *m->arguments;
    m->arguments[i].name = json_string_value(json_array_get(names, i));
    m->arguments[i].position = (ptrdiff_t)i;
    if (!m->arguments[i].name) return refuse_field(path, "arguments", err);
  }
  for (size_t i = 0; i < m->result_count; i++) {
    const json_t *tolerance = json_array_get(tolerances, i);
    m->tolerances[i] = json_number_value(tolerance);
    if (!json_is_number(tolerance) || m->tolerances[i] < 0)
      return refuse_field(path, "tolerances", err);
  }
  return HLORUN_OK;
}

hlorun_status manifest_read(const char *folder, manifest *out, hlorun_error *err) {
  *out = (manifest){0};
  char path[PATH_MAX];
  IO_TRY(join_path(folder, MANIFEST_FILE, path, err));
  json_t *document = NULL;
  IO_TRY(read_json_file(path, "the JSON", &document, err));
  out->document = document;
  long long version = json_integer_value(json_object_get(document, "hlorun_export"));
  if (version < 1) return refuse_field(path, "hlorun_export", err);
  if (version > NEWEST_VERSION)
    return IO_FAIL(err, HLORUN_UNSUPPORTED, path,
                   "the layout is version %lld, and hlorun %s reads up to %d: use a newer hlorun",
                   version, hlorun_version(), NEWEST_VERSION);
  out->program = json_string_value(json_object_get(document, "program"));
  if (!is_inner_path(out->program)) return refuse_field(path, "program", err);
  return read_lists(path, out, err);
}

void manifest_free(manifest *m) {
  json_decref(m->document);
  free(m->arguments);
  free(m->tolerances);
}
