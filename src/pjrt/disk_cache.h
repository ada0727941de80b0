// Compiled programs on disk. An entry that is missing, stale or damaged is simply not found.
#ifndef HLORUN_PJRT_DISK_CACHE_H
#define HLORUN_PJRT_DISK_CACHE_H

#include "base/digest.h"
#include "pjrt/host.h"

// Makes the folder. One that cannot be written to still serves what it holds.
hlorun_status disk_cache_prepare(const char *folder, hlorun_error *err);

// Covers the program, its options, the plugin, the devices, and this processor.
digest disk_cache_key(const pjrt_host *host, const text_buffer *program,
                      const text_buffer *options);

PJRT_LoadedExecutable *disk_cache_load(const pjrt_host *host, digest key);  // or NULL
// False if the plugin or the disk would not; the cache is then as it was.
bool disk_cache_store(const pjrt_host *host, digest key, PJRT_Executable *executable);

#endif
