#include "api/donation.h"

typedef struct pairing {
  const port_list *arguments, *results;
  int *donors;
  bool *is_paired;  // for each argument
  int first_free;   // results before it are taken, so that pairing in order takes linear time
} pairing;

static bool try_pair(pairing *p, int argument, int result) {
  if (p->donors[result] >= 0 || !tensor_types_compatible(&p->arguments->items[argument].info,
                                                         &p->results->items[result].info))
    return false;
  p->donors[result] = argument;
  p->is_paired[argument] = true;
  return true;
}

static bool pair_with_any_result(pairing *p, int argument) {
  if (p->is_paired[argument]) return true;
  while (p->first_free < p->results->count && p->donors[p->first_free] >= 0) p->first_free++;
  for (int result = p->first_free; result < p->results->count; result++)
    if (try_pair(p, argument, result)) return true;
  return false;
}

hlorun_status donation_pair(const hlorun_signature *signature, const size_t *donated, size_t count,
                            arena *scratch, int *donors, hlorun_error *err) {
  const port_list *arguments = &signature->arguments, *results = &signature->results;
  pairing p = {arguments, results, donors, ARENA_ARRAY(scratch, bool, arguments->count), 0};
  if (!p.is_paired) return FAIL_NO_MEMORY(err);
  for (int i = 0; i < results->count; i++) donors[i] = -1;

  for (int i = 0; i < arguments->count; i++) {
    int result = arguments->items[i].aliased_result;
    if (result >= 0 && result < results->count) try_pair(&p, i, result);
  }
  for (size_t i = 0; i < count; i++) {
    size_t index = donated[i];
    TRY(port_check_index(signature, index, err));
    if (!pair_with_any_result(&p, (int)index))
      return FAIL_ARGUMENT(err, "%s cannot be donated: no result of type %s is left to take it",
                           port_label_of(arguments, index).text,
                           tensor_type_name(&arguments->items[index].info).text);
  }
  for (int i = 0; i < arguments->count; i++)
    if (arguments->items[i].donated) pair_with_any_result(&p, i);
  return HLORUN_OK;
}
