// Names generated code for Linux's `perf`.
#ifndef HLORUN_CPU_PERF_MAP_H
#define HLORUN_CPU_PERF_MAP_H

#include "cpu/kernel/target.h"
#include "ir/graph.h"

// The argument types tell a function's specializations apart.
hlorun_status perf_map_add(const kir_code *code, const ir_function *function, hlorun_error *err);

#endif
