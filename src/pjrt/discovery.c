#include "pjrt/discovery.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "hlorun/plugin.h"

#define NAMED_PLUGINS "PJRT_NAMES_AND_LIBRARY_PATHS"  // as JAX reads it: name:path,name:path

typedef struct known_plugin {
  const char *name, *pattern, *remedy;
  bool is_listed;  // even when it is missing
} known_plugin;

static const known_plugin known_plugins[] = {
    {"cuda", "jax_plugins/xla_cuda1[0-9]/xla_cuda_plugin.so", "pip install 'jax[cuda13]'", true},
    {"cuda13", "jax_plugins/xla_cuda13/xla_cuda_plugin.so", "pip install 'jax[cuda13]'", false},
    {"cuda12", "jax_plugins/xla_cuda12/xla_cuda_plugin.so", "pip install 'jax[cuda12]'", false},
    {"xla-cpu", "xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so", "pip install xla-cpu-pjrt", true},
    {"rocm", "jax_plugins/xla_rocm*/xla_rocm_plugin.so", "install JAX for ROCm", false},
    {"tpu", "libtpu/libtpu.so", "pip install libtpu", false},
    {"hlorun", "hlorun/libhlorun_pjrt.so", "build hlorun with `make`", false},
};

bool find_below(const char *folder, size_t folder_length, const char *pattern, char out[PATH_MAX]) {
  char whole[3 * PATH_MAX], *at = whole;
  if (!folder || folder_length == 0 || folder_length >= PATH_MAX) return false;
  for (size_t i = 0; i < folder_length; i++) {
    if (strchr("*?[\\", folder[i])) *at++ = '\\';
    *at++ = folder[i];
  }
  snprintf(at, PATH_MAX, "/%s", pattern);
  glob_t matches = {0};
  bool found = glob(whole, 0, NULL, &matches) == 0 &&
               snprintf(out, PATH_MAX, "%s", matches.gl_pathv[matches.gl_pathc - 1]) < PATH_MAX;
  globfree(&matches);
  return found;
}

// Searches each folder of a list such as $PATH, but none that depends on the working directory
// without saying so.
static bool find_in_list(const char *list, const char *middle, const char *pattern,
                         char out[PATH_MAX]) {
  char joined[PATH_MAX];
  snprintf(joined, sizeof joined, "%s%s", middle, pattern);
  for (size_t length = 0; list && *list; list += length + (list[length] == ':')) {
    length = strcspn(list, ":");
    if ((list[0] == '/' || !middle[0]) && find_below(list, length, joined, out)) return true;
  }
  return false;
}

// From the folder of the library, or of the program that holds it.
static bool find_near_self(const char *middle, const char *pattern, char out[PATH_MAX]) {
  char self[PATH_MAX], joined[PATH_MAX];
  Dl_info about;
  bool is_library = dladdr(known_plugins, &about) && strstr(about.dli_fname, ".so");
  if (!realpath(is_library ? about.dli_fname : "/proc/self/exe", self)) return false;
  snprintf(joined, sizeof joined, "%s%s", middle, pattern);
  return find_below(self, (size_t)(strrchr(self, '/') - self), joined, out);
}

#define PACKAGES "lib/python3*/*-packages/"

bool find_in_packages(const char *plugin, const char *pattern, char out[PATH_MAX]) {
  static const struct {
    const char *variable, *middle;
  } places[] = {
      {"HLORUN_PLUGIN_PATH", ""},          {"PYTHONPATH", ""},       {"VIRTUAL_ENV", PACKAGES},
      {"CONDA_PREFIX", PACKAGES},          {"PATH", "../" PACKAGES}, {"HOME", ".local/" PACKAGES},
      {"PATH", "../versions/*/" PACKAGES},  // pyenv's shims
  };
  const char *own_folder = plugin ? strstr(plugin, "/jax_plugins/") : NULL;
  if (own_folder && find_below(plugin, (size_t)(own_folder - plugin), pattern, out)) return true;
  for (size_t i = 0; i < COUNT_OF(places); i++)
    if (find_in_list(environment_value(places[i].variable), places[i].middle, pattern, out))
      return true;
  // The Python package and its command, in an environment that is not activated.
  return find_near_self("../", pattern, out) || find_near_self("../" PACKAGES, pattern, out) ||
         find_in_list("/usr/local:/usr", PACKAGES, pattern, out);
}

typedef struct named_plugin {
  char name[64], path[PATH_MAX];
} named_plugin;

static bool next_named_plugin(const char **list, named_plugin *out) {
  while (*list && **list) {
    const char *item = *list;
    int length = (int)strcspn(item, ","), name_length = (int)strcspn(item, ":,");
    *list += length + (item[length] == ',');
    if (name_length == length) continue;
    const char *path = item + name_length + 1;
    int path_length = length - name_length - 1;
    snprintf(out->name, sizeof out->name, "%.*s", name_length, item);
    snprintf(out->path, sizeof out->path, "%s%.*s",
             memchr(path, '/', (size_t)path_length) ? "" : "./", path_length, path);
    return true;
  }
  return false;
}

static bool find_named(const char *name, char out[PATH_MAX]) {
  named_plugin item;
  for (const char *list = environment_value(NAMED_PLUGINS); next_named_plugin(&list, &item);)
    if (strcmp(item.name, name) == 0) return memcpy(out, item.path, PATH_MAX);
  return false;
}

static bool find_known(const known_plugin *known, char out[PATH_MAX]) {
  const char *file = strrchr(known->pattern, '/') + 1;
  return find_in_list(environment_value("HLORUN_PLUGIN_PATH"), "", file, out) ||
         (strcmp(known->name, "hlorun") == 0 &&
          (find_near_self("", file, out) || find_near_self("../lib/", file, out))) ||
         find_in_packages(NULL, known->pattern, out);
}

hlorun_status find_plugin(const char *name, char out[PATH_MAX], hlorun_error *err) {
  if (strchr(name, '/') || strchr(name, '.')) {
    // Without a slash, dlopen would search the system's folders and not this one.
    if (snprintf(out, PATH_MAX, "%s%s", strchr(name, '/') ? "" : "./", name) < PATH_MAX)
      return HLORUN_OK;
    return FAIL(err, HLORUN_INVALID_ARGUMENT, NO_LOC, "the plugin's path is too long");
  }
  if (find_named(name, out)) return HLORUN_OK;
  for (const known_plugin *k = known_plugins; k < known_plugins + COUNT_OF(known_plugins); k++) {
    if (strcmp(k->name, name) != 0) continue;
    if (find_known(k, out)) return HLORUN_OK;
    return FAIL(err, HLORUN_NOT_FOUND, NO_LOC,
                "the plugin \"%s\" is not installed: %s, or name its folder in HLORUN_PLUGIN_PATH",
                name, k->remedy);
  }
  return FAIL(err, HLORUN_NOT_FOUND, NO_LOC,
              "no plugin is named \"%.100s\": give a path, one of cuda, cuda12, cuda13, xla-cpu, "
              "rocm, tpu and hlorun, or a name from " NAMED_PLUGINS,
              name);
}

static void tell(hlorun_plugin_info info, const char *remedy,
                 void (*visit)(void *user_data, const hlorun_plugin_info *info), void *user_data) {
  text_buffer notes = {0};
  if (!info.path) text_printf(&notes, "to get it: %s\n", remedy);
  if (info.path && cuda_major_of(info.path))
    cuda_describe(info.path, cuda_major_of(info.path), &notes);
  info.notes = notes.data ? notes.data : "";
  visit(user_data, &info);
  text_free(&notes);
}

void hlorun_plugin_list(void (*visit)(void *user_data, const hlorun_plugin_info *info),
                        void *user_data) {
  if (!visit) return;
  named_plugin item;
  for (const char *list = environment_value(NAMED_PLUGINS); next_named_plugin(&list, &item);)
    tell((hlorun_plugin_info){item.name, item.path, NULL}, NULL, visit, user_data);
  char path[PATH_MAX], newest_cuda[PATH_MAX] = "";
  for (const known_plugin *k = known_plugins; k < known_plugins + COUNT_OF(known_plugins); k++) {
    if (find_named(k->name, path)) continue;
    bool found = find_known(k, path);
    if (found ? strcmp(path, newest_cuda) == 0 : !k->is_listed) continue;
    if (found && k == known_plugins) memcpy(newest_cuda, path, sizeof path);
    tell((hlorun_plugin_info){k->name, found ? path : NULL, NULL}, k->remedy, visit, user_data);
  }
}
