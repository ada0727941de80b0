#include "pjrt/disk_cache.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "pjrt/discovery.h"

// The plugin's serialized executable follows. A plugin may crash on a damaged one, so it is
// checked.
typedef struct entry_header {
  char format[16];
  digest key, contents;
} entry_header;

static entry_header header_for(digest key, const void *contents, size_t size) {
  return (entry_header){"hlorun cache 1\n", key, digest_of(contents, size, 0)};
}

hlorun_status disk_cache_prepare(const char *folder, hlorun_error *err) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/", folder);
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  if (access(path, R_OK | X_OK) == 0) return HLORUN_OK;
  return FAIL(err, HLORUN_SYSTEM_ERROR, (source_loc){.file = folder},
              "cannot use this as the cache's folder: %s", strerror(errno));
}

static void mix_text(digest *key, const char *text) {
  digest_mix(key, text, text ? strlen(text) : 0);
}

// XLA's CPU code suits only the processor that it was compiled on, which its device does not name.
static void mix_processor(digest *key) {
  FILE *file = fopen("/proc/cpuinfo", "re");
  if (!file) return;
  for (char line[4096]; fgets(line, sizeof line, file) && line[0] != '\n';)
    if (strncmp(line, "flags", 5) == 0 || strncmp(line, "Features", 8) == 0) mix_text(key, line);
  fclose(file);
}

digest disk_cache_key(const pjrt_host *host, const text_buffer *program,
                      const text_buffer *options) {
  digest key = {0};
  digest_mix(&key, program->data, program->size);
  digest_mix(&key, options->data, options->size);
  mix_text(&key, environment_value("XLA_FLAGS"));
  // Releases of a plugin may report one version, so its file stands in as well.
  mix_text(&key, host->platform);
  struct stat about = {0};
  stat(host->library.path, &about);
  digest_mix(&key, (int64_t[]){about.st_size, about.st_mtime}, 2 * sizeof(int64_t));
  for (int i = 0; i < host->device_count; i++) mix_text(&key, host->devices[i].kind);
  if (strcmp(host->platform_name, "cpu") == 0) mix_processor(&key);
  return key;
}

static bool path_of(const pjrt_host *host, digest key, const char *suffix, char out[PATH_MAX]) {
  return snprintf(out, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 "%s", host->options.cache_folder,
                  key.high, key.low, suffix) < PATH_MAX;
}

PJRT_LoadedExecutable *disk_cache_load(const pjrt_host *host, digest key) {
  char path[PATH_MAX];
  file_contents file = {.allocator = host->memory.allocator};
  PJRT_Executable_DeserializeAndLoad_Args args = {.client = host->client};
  if (path_of(host, key, ".pjrt", path) && file_read(path, &file, NULL) == HLORUN_OK &&
      file.size > sizeof(entry_header)) {
    args.serialized_executable = file.data + sizeof(entry_header);
    args.serialized_executable_size = file.size - sizeof(entry_header);
    entry_header wanted =
        header_for(key, args.serialized_executable, args.serialized_executable_size);
    if (memcmp(file.data, &wanted, sizeof wanted) == 0)
      PJRT_CALL(&host->library, Executable_DeserializeAndLoad, &args, NULL);
  }
  memory_release(file.allocator, file.data);
  return args.loaded_executable;
}

static bool write_entry(const pjrt_host *host, digest key, const char *contents, size_t size) {
  char path[PATH_MAX], draft[PATH_MAX];
  if (!path_of(host, key, ".pjrt", path) || !path_of(host, key, ".XXXXXX", draft)) return false;
  int descriptor = mkstemp(draft);
  if (descriptor < 0) return false;
  FILE *file = fdopen(descriptor, "wb");
  entry_header header = header_for(key, contents, size);
  bool written = file && fwrite(&header, sizeof header, 1, file) == 1 &&
                 fwrite(contents, 1, size, file) == size;
  if ((file ? fclose(file) : close(descriptor)) == 0 && written && rename(draft, path) == 0)
    return true;
  unlink(draft);
  return false;
}

bool disk_cache_store(const pjrt_host *host, digest key, PJRT_Executable *executable) {
  PJRT_Executable_Serialize_Args args = {.executable = executable};
  if (PJRT_CALL(&host->library, Executable_Serialize, &args, NULL) != HLORUN_OK) return false;
  bool stored = write_entry(host, key, args.serialized_bytes, args.serialized_bytes_size);
  if (args.serialized_executable_deleter)
    args.serialized_executable_deleter(args.serialized_executable);
  return stored;
}
