#include "print.h"

void print_port(FILE *to, const char *noun, size_t index, const hlorun_tensor_info *info,
                const char *note) {
  char type[256];
  fprintf(to, "%s %zu", noun, index);
  if (info->name[0]) fprintf(to, " (\"%s\")", info->name);
  fprintf(to, ": %s", hlorun_type_name(info, type, sizeof type));
  for (int d = 0; info->bounds && d < info->rank; d++)
    if (info->dims[d] == HLORUN_DYNAMIC && info->bounds[d] != HLORUN_DYNAMIC)
      fprintf(to, ", dimension %d at most %lld", d, (long long)info->bounds[d]);
  fprintf(to, "%s\n", note);
}

const char *engine_name(hlorun_engine engine) {
  if (engine == HLORUN_ENGINE_PLUGIN) return "plugin";
  return engine == HLORUN_ENGINE_EVAL ? "eval" : "native";
}
