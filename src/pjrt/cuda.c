// What XLA's CUDA plugin needs around it: NVIDIA's driver, libraries, ptxas and libdevice. As in
// JAX, NVIDIA's wheels come before an installed toolkit.
#include <dlfcn.h>
#include <stdio.h>

#include "pjrt/discovery.h"

#define DRIVER "libcuda.so.1"

typedef struct cuda_library {
  const char *name;
  const char *package;  // CUDA 13's own libraries share the package cu13 instead
  int versions[2];      // in CUDA 12 and 13
} cuda_library;

// Each comes after those that it needs.
static const cuda_library libraries[] = {
    {"cudart", "cuda_runtime", {12, 13}}, {"nvJitLink", "nvjitlink", {12, 13}},
    {"nvrtc", "cuda_nvrtc", {12, 13}},    {"cublasLt", "cublas", {12, 13}},
    {"cublas", "cublas", {12, 13}},       {"nccl", "nccl", {2, 2}},
    {"cupti", "cuda_cupti", {12, 13}},    {"cusparse", "cusparse", {12, 12}},
    {"cusolver", "cusolver", {11, 12}},   {"cufft", "cufft", {11, 12}},
    {"nvshmem_host", "nvshmem", {3, 3}},  {"cudnn", "cudnn", {9, 9}},
};

int cuda_major_of(const char *plugin) {
  const char *slash = strrchr(plugin, '/');
  if (strstr(plugin, "xla_cuda12/")) return 12;
  return strstr(slash ? slash : plugin, "cuda") ? 13 : 0;
}

static bool find_in_toolkit(const char *pattern, char out[PATH_MAX]) {
  const char *const roots[] = {environment_value("CUDA_ROOT"),
                               environment_value("CUDA_HOME"),
                               environment_value("CUDA_PATH"),
                               environment_value("CONDA_PREFIX"),
                               "/usr/local/cuda",
                               "/opt/cuda",
                               "/usr/lib/cuda"};
  for (size_t i = 0; i < COUNT_OF(roots); i++)
    if (roots[i] && find_below(roots[i], strlen(roots[i]), pattern, out)) return true;
  return false;
}

static bool can_load(const char *name) {
  void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (handle) dlclose(handle);
  return handle != NULL;
}

// Leaves the bare name in `out` if no folder has it; the system's loader may still.
static bool find_library(const char *plugin, int major, const cuda_library *library,
                         char out[PATH_MAX]) {
  char file[64], pattern[128];
  snprintf(file, sizeof file, "lib%s.so.%d", library->name, library->versions[major > 12]);
  snprintf(pattern, sizeof pattern, "nvidia/cu%d/lib/%s", major, file);
  if (find_in_packages(plugin, pattern, out)) return true;
  snprintf(pattern, sizeof pattern, "nvidia/%s/lib/%s", library->package, file);
  if (find_in_packages(plugin, pattern, out)) return true;
  snprintf(pattern, sizeof pattern, "lib*/%s", file);
  if (find_in_toolkit(pattern, out)) return true;
  snprintf(out, PATH_MAX, "%s", file);
  return false;
}

void cuda_load_libraries(const char *plugin, int major) {
  char path[PATH_MAX];
  for (size_t i = 0; i < COUNT_OF(libraries); i++)
    if (find_library(plugin, major, &libraries[i], path)) can_load(path);
}

bool cuda_find_toolkit(const char *plugin, int major, char out[PATH_MAX]) {
  static const char libdevice[] = "nvvm/libdevice/libdevice.10.bc";
  const char *root = environment_value("CUDA_ROOT");
  char pattern[128];
  snprintf(pattern, sizeof pattern, "nvidia/%s/%s", major > 12 ? "cu13" : "cuda_nvcc", libdevice);
  if (!(root && find_below(root, strlen(root), libdevice, out)) &&
      !find_in_packages(plugin, pattern, out) && !find_in_toolkit(libdevice, out))
    return false;
  out[strlen(out) - sizeof libdevice] = '\0';
  return true;
}

hlorun_status cuda_check_driver(const char *plugin, hlorun_error *err) {
  if (can_load(DRIVER)) return HLORUN_OK;
  return FAIL(err, HLORUN_SYSTEM_ERROR, (source_loc){.file = plugin},
              "NVIDIA's driver is missing, as " DRIVER
              " cannot be loaded: install it, or start the container with --gpus all");
}

void cuda_describe(const char *plugin, int major, text_buffer *out) {
  char toolkit[PATH_MAX], path[PATH_MAX];
  text_append(out, can_load(DRIVER) ? "driver: found\n" : "driver: missing (" DRIVER ")\n");
  bool has_toolkit = cuda_find_toolkit(plugin, major, toolkit);
  bool has_ptxas = has_toolkit && find_below(toolkit, strlen(toolkit), "bin/ptxas", path);
  text_printf(out, "ptxas: %s\n", has_ptxas ? path : "missing");
  text_printf(out, "libdevice: %s%s\n", has_toolkit ? toolkit : "missing",
              has_toolkit ? "/nvvm/libdevice" : "");
  int missing = 0;
  for (size_t i = 0; i < COUNT_OF(libraries); i++)
    if (!find_library(plugin, major, &libraries[i], path) && !can_load(path))
      text_printf(out, "%s%s", missing++ ? ", " : "libraries missing: ", path);
  text_append(out, missing ? "\n" : "libraries: all found\n");
  if (missing || !has_ptxas)
    text_printf(out, "to get what is missing: pip install 'jax[cuda%d]'\n", major);
}
