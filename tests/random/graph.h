// Random programs, with inputs and with what is known of each result.
#ifndef HLORUN_TESTS_RANDOM_GRAPH_H
#define HLORUN_TESTS_RANDOM_GRAPH_H

#include "ir/graph.h"
#include "random/facts.h"

typedef struct random_graph {
  ir_module module;  // its arena holds all the rest
  ir_function *function;
  const void **inputs;
  facts *result_facts;  // meaningful for floating-point results
  int step_count;
} random_graph;

// What a graph may hold. XLA lacks some of what hlorun has, and the portable kind leaves that out.
typedef enum { ANY_GRAPH, PORTABLE_GRAPH } graph_kind;

// The graph is made in steps of a few ops. With a lower `step_limit`, a seed gives the beginning
// of the same graph. The caller frees the module's arena.
void random_graph_generate(random_graph *out, graph_kind kind, uint64_t seed, int step_limit);

#endif
