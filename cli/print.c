#include "print.h"

#include <string.h>

#include "element.h"

enum { LARGEST_SHOWN_WHOLE = 1000, SHOWN_AT_EACH_END = 3, LINE_WIDTH = 100 };

typedef struct printer {
  const hlorun_tensor_info *info;
  bool abridged;
  bool measuring;  // the first pass prints nothing, and finds the width
  int width;
} printer;

void print_port(FILE *to, const char *noun, size_t index, const hlorun_tensor_info *info) {
  char type[256];
  fprintf(to, "%s %zu", noun, index);
  if (info->name[0]) fprintf(to, " (\"%s\")", info->name);
  fprintf(to, ": %s\n", hlorun_type_name(info, type, sizeof type));
}

const char *engine_name(hlorun_engine engine) {
  if (engine == HLORUN_ENGINE_PLUGIN) return "plugin";
  return engine == HLORUN_ENGINE_EVAL ? "eval" : "native";
}

static void put(const printer *p, const char *text) {
  if (!p->measuring) fputs(text, stdout);
}

static void put_element(printer *p, const char *element) {
  char text[ELEMENT_TEXT_SIZE];
  element_format(p->info->dtype, element, text);
  if (!p->measuring) printf("%*s", p->info->rank > 1 ? p->width : 0, text);
  if ((int)strlen(text) > p->width) p->width = (int)strlen(text);
}

// Comes before item `shown` of a list. Rows get lines of their own, and a long row wraps.
static void put_separator(const printer *p, int depth, int64_t shown) {
  if (p->measuring || shown == 0) return;
  bool in_row = depth == p->info->rank - 1;
  if (in_row && shown % (LINE_WIDTH / (p->width + 2)) != 0) {
    fputs(", ", stdout);
  } else {
    printf(",\n%*s", depth + 1, "");
  }
}

static void put_level(printer *p, int depth, const char *data, size_t size) {
  if (depth == p->info->rank) {
    put_element(p, data);
    return;
  }
  int64_t count = p->info->dims[depth];
  size_t stride = size / (size_t)count;
  put(p, "[");
  for (int64_t i = 0, shown = 0; i < count; i++) {
    put_separator(p, depth, shown++);
    if (p->abridged && i == SHOWN_AT_EACH_END && count > 2 * SHOWN_AT_EACH_END) {
      put(p, "...");
      i = count - SHOWN_AT_EACH_END - 1;
    } else {
      put_level(p, depth + 1, data + (size_t)i * stride, stride);
    }
  }
  put(p, "]");
}

void print_tensor(const hlorun_tensor_info *info, const void *contents) {
  if (info->byte_size == 0) {
    if (info->dtype != HLORUN_DTYPE_NONE) puts("[]");
    return;
  }
  printer p = {info, info->byte_size > LARGEST_SHOWN_WHOLE * hlorun_dtype_size(info->dtype),
               .measuring = true};
  put_level(&p, 0, contents, info->byte_size);
  p.measuring = false;
  put_level(&p, 0, contents, info->byte_size);
  putchar('\n');
}
