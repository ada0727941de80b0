// The custom calls for linear algebra, in the forms that JAX has written for each platform.
#include "passes/calls/routines.h"

// ---- The routines that need no LAPACK, and take whole batches ----

static void potrf(ir_builder *b, const routine_call *call, const array *in, array *out) {
  factors f = factor_cholesky(b, in[0], call->letters[UPLO] == 'L');
  out[0] = f.matrix;
  out[1] = f.info;
}

// Results 3 and 4 are the pivots counted from 0, and the permutation.
static void getrf(ir_builder *b, const routine_call *call, const array *in, array *out) {
  (void)call;
  factors f = factor_lu(b, in[0]);
  const array all[] = {f.matrix, combine(b, IR_ADD, f.pivots, position(b, 1)), f.info, f.pivots,
                       f.permutation};
  memcpy(out, all, sizeof all);
}

// A third input is a scalar to multiply by.
static void trsm(ir_builder *b, const routine_call *call, const array *in, array *out) {
  const char *letters = call->letters;
  int last = in[0]->type->rank - 1;
  if (extent(in[0], last) != extent(in[1], last - (letters[SIDE] == 'L')))
    refuse_call(call->d, "the matrix does not fit the right-hand side");
  ir_solve_transpose op = letters[TRANS] == 'N'   ? IR_SOLVE_PLAIN
                          : letters[TRANS] == 'T' ? IR_SOLVE_TRANSPOSED
                                                  : IR_SOLVE_ADJOINT;
  out[0] =
      solve_triangular(b, in[0], (triangle){letters[UPLO] == 'L', letters[DIAG] == 'U'}, op,
                       letters[SIDE] == 'L', in[2] ? combine(b, IR_MULTIPLY, in[1], in[2]) : in[1]);
}

// ---- Names ----

typedef struct routine_info {
  const char *name, *complex_name;
  routine *function;
  // A square or any matrix, a vector, a vector of i32: S, M, v, i.
  const char *inputs;
  const char *attributes;  // the options that the FFI form must have, as set_option knows them
  // Before FFI, scalar operands came first. Each is a size (-), the factor (*), or an option:
  // l(ower), s(ide), t(ranspose), d(iagonal), f(ull), c(ompute), or a letter for J(ob), R(ight job)
  // or O(rder). NULL if there was no such form.
  const char *old_scalars;
  // Which of the routine's results each one of the old form is, for real and for complex types. A
  // dot is a workspace, as are all that follow.
  const char *old_results[2];
  // The same for the FFI form.
  const char *results[2];
} routine_info;

static const routine_info routines[] = {
    {"potrf", NULL, potrf, "S", "L", "l--", {"01"}, {"01"}},
    {"getrf", NULL, getrf, "M", "", "---", {"012"}, {"012"}},
    {"trsm", NULL, trsm, "SM", "SLTD", "sltd---*", {"0"}, {"0"}},
    {"geqrf", NULL, lapack_geqrf, "M", "", "----", {"01"}, {"01"}},
    {"geqp3", NULL, lapack_geqp3, "Mi", "", NULL, {NULL}, {"012"}},
    {"orgqr", "ungqr", lapack_orgqr, "Mv", "", "-----", {"0"}, {"0"}},
    {"ormqr", "unmqr", lapack_ormqr, "MvM", "st", NULL, {NULL}, {"0"}},
    {"syevd", "heevd", lapack_syevd, "S", "LJ", "l--", {"012"}, {"012"}},
    {"gesdd", NULL, lapack_gesdd, "M", "J", "fc----", {"01234"}, {"01234"}},
    {"gesvd", NULL, lapack_gesvd, "M", "J", NULL, {NULL}, {"01234"}},
    {"geev", NULL, lapack_geev, "S", "JR", "--JR", {"...01234", "..0123"}, {"01234", "0123"}},
    {"gees", NULL, lapack_gees, "S", "JO", "--JO", {"023145", "0.2134"}, {"012345", "01234"}},
    {"gehrd", NULL, lapack_gehrd, "S", "", "------", {"012"}, {"012"}},
    {"sytrd", "hetrd", lapack_sytrd, "S", "L", "-l---", {"01234"}, {"01234"}},
    {"gtsv", NULL, lapack_gtsv, "vvvM", "", NULL, {NULL}, {"01234"}},
    {"perturbed", NULL, solve_perturbed, "vvvM", "", NULL, {NULL}, {"3"}},
};

typedef struct target {
  const routine_info *routine;
  hlorun_dtype dtype;  // where the name says it
  bool is_old;
  const char *results;
} target;

static bool skip_prefix(const char **text, const char *prefix) {
  const char *rest = prefix ? after_prefix(*text, prefix) : NULL;
  if (rest) *text = rest;
  return rest != NULL;
}

static const routine_info *skip_routine(const char **text) {
  for (size_t i = 0; i < COUNT_OF(routines); i++)
    if (skip_prefix(text, routines[i].name) || skip_prefix(text, routines[i].complex_name))
      return &routines[i];
  return NULL;
}

// lapack_dgetrf_ffi, lapack_dgetrf, blas_dtrsm
static target cpu_target(const char *name) {
  static const char prefixes[] = "sdcz";
  static const hlorun_dtype dtypes[] = {HLORUN_F32, HLORUN_F64, HLORUN_C64, HLORUN_C128};
  const char *prefix = *name ? strchr(prefixes, *name++) : NULL;
  target t = {.routine = prefix ? skip_routine(&name) : NULL};
  t.is_old = !skip_prefix(&name, "_ffi");
  if (!t.routine || *name || (t.is_old && !t.routine->old_scalars)) return (target){0};
  t.dtype = dtypes[prefix - prefixes];
  const char *const *results = t.is_old ? t.routine->old_results : t.routine->results;
  t.results = results[results[1] && dtype_is_complex(t.dtype)];
  return t;
}

// A star stands for "cu" or "hip".
static target find_target(const char *name) {
  static const struct {
    const char *name, *routine, *results;
  } others[] = {
      {"Eigh", "syevd", "34"},
      {"LuDecomposition", "getrf", "034"},
      {"ProductOfElementaryHouseholderReflectors", "orgqr", "0"},
      {"Qr", "geqrf", "01"},
      {"*_tridiagonal_solve_perturbed", "perturbed", "3"},
      {"*blas_geqrf_batched", "geqrf", "01"},
      {"*blas_getrf_batched", "getrf", "012"},
      {"*hybrid_eig_comp", "geev", "0123"},
      {"*hybrid_eig_real", "geev", "01234"},
      {"*hybrid_geqp3", "geqp3", "012"},
      {"*solver_geqrf", "geqrf", "01"},
      {"*solver_geqrf_ffi", "geqrf", "01"},
      {"*solver_gesdd_ffi", "gesdd", "01234"},
      {"*solver_gesvd_ffi", "gesdd", "01234"},
      {"*solver_gesvdj_ffi", "gesdd", "01254"},
      {"*solver_gesvdp_ffi", "gesdd", "01254"},
      {"*solver_getrf", "getrf", "012"},
      {"*solver_getrf_ffi", "getrf", "012"},
      {"*solver_orgqr", "orgqr", "0"},
      {"*solver_orgqr_ffi", "orgqr", "0"},
      {"*solver_ormqr_ffi", "ormqr", "0"},
      {"*solver_potrf_ffi", "potrf", "01"},
      {"*solver_syevd", "syevd", "012"},
      {"*solver_syevd_ffi", "syevd", "012"},
      {"*solver_syevj", "syevd", "012"},
      {"*solver_sytrd_ffi", "sytrd", "01234"},
      {"*sparse_gtsv2_ffi", "gtsv", "3"},
      {"tridiagonal_solve_perturbed_ffi", "perturbed", "3"},
  };
  if (skip_prefix(&name, "lapack_") || skip_prefix(&name, "blas_")) return cpu_target(name);
  const char *whole = name;
  bool for_gpu = skip_prefix(&name, "cu") || skip_prefix(&name, "hip");
  for (size_t i = 0; i < COUNT_OF(others); i++) {
    const char *routine_name = others[i].routine;
    if (others[i].name[0] == '*' ? for_gpu && strcmp(name, others[i].name + 1) == 0
                                 : strcmp(whole, others[i].name) == 0)
      return (target){.routine = skip_routine(&routine_name), .results = others[i].results};
  }
  return (target){0};
}

// ---- Options ----

static void set_option(routine_call *call, char option, int64_t value) {
  char *letters = call->letters;
  switch (option) {
    case 'l': letters[UPLO] = "UL"[value != 0]; break;
    case 's': letters[SIDE] = "RL"[value != 0]; break;
    case 't': letters[TRANS] = "NTC"[value == 2 ? 2 : value != 0]; break;
    case 'd': letters[DIAG] = "NU"[value != 0]; break;
    case 'f': letters[JOB] = "SA"[value != 0]; break;
    case 'c': letters[JOB] = (char)(value ? letters[JOB] : 'N'); break;
    case 'L': letters[UPLO] = (char)value; break;
    case 'S': letters[SIDE] = (char)value; break;
    case 'T': letters[TRANS] = (char)value; break;
    case 'D': letters[DIAG] = (char)value; break;
    case 'J': letters[JOB] = (char)value; break;
    case 'R': letters[RIGHT_JOB] = (char)value; break;
    case 'O': letters[SORT] = (char)value; break;
    default: break;
  }
}

// Eigh has the text "lower,sort,iterations,tolerance". Before FFI, the GPU solvers had a struct of
// 32-bit fields, whose second is their library's code for the triangle.
static bool says_lower(const ir_attr *string) {
  enum { SECOND_FIELD = 4, CUDA_LOWER = 0, HIP_LOWER = 122 };
  if (string->length <= SECOND_FIELD || string->text[1] == ',') return string->text[0] != '0';
  return string->text[SECOND_FIELD] == CUDA_LOWER || string->text[SECOND_FIELD] == HIP_LOWER;
}

static bool read_attributes(routine_call *call, const ir_attr *config, const char *required) {
  static const struct {
    const char *name;
    char option;
  } names[] = {{"lower", 'l'},      {"left", 's'}, {"transpose", 't'},    {"full_matrices", 'f'},
               {"compute_uv", 'c'}, {"uplo", 'L'}, {"side", 'S'},         {"trans_x", 'T'},
               {"diag", 'D'},       {"mode", 'J'}, {"compute_left", 'J'}, {"compute_right", 'R'},
               {"sort", 'O'}};
  char given[COUNT_OF(names)] = {0};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const ir_attr *attr = ir_attr_get(config, names[i].name);
    if (!attr) continue;
    set_option(call, names[i].option, ir_attr_int(attr, 0));
    given[i] = names[i].option;
  }
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (strchr(required, names[i].option) && !memchr(given, names[i].option, sizeof given))
      return refuse_call(call->d, "its backend_config lacks `%s`", names[i].name);
  call->low = ir_attr_int(ir_attr_get(config, "low"), 0);
  call->high = ir_attr_int(ir_attr_get(config, "high"), 0);
  if (ir_attr_text(config) && config->length > 0) set_option(call, 'l', says_lower(config));
  return true;
}

static bool read_old_scalars(routine_call *call, const char *options, array *factor) {
  for (int i = 0; options[i]; i++) {
    array x = call->d->operands[i];
    if (options[i] == '*') *factor = x;
    if (options[i] == '-' || options[i] == '*') continue;
    if (!is_splat(x) || !dtype_is_integer(dtype_of(x)))
      return refuse_call(call->d, "operand %d must be a constant integer", i);
    set_option(call, options[i], dtype_load_integer(dtype_of(x), x->op->attrs.constant.data));
  }
  return true;
}

static bool check_letters(const routine_call *call, const routine_info *r) {
  bool is_svd = r->function == lapack_gesdd || r->function == lapack_gesvd;
  const char *const allowed[LETTER_COUNT] = {"LU", "LR", "NTC", "NU", is_svd ? "ASN" : "VN",
                                             "VN", "N"};
  static const char *const names[LETTER_COUNT] = {"uplo", "side",          "trans_x", "diag",
                                                  "mode", "compute_right", "sort"};
  for (int i = 0; i < LETTER_COUNT; i++)
    if (!call->letters[i] || !strchr(allowed[i], call->letters[i]))
      return refuse_call(call->d, "`%s` must be the code of one of the letters %s", names[i],
                         allowed[i]);
  return true;
}

// ---- Operands and results ----

static bool is_matrix(char kind) { return kind == 'S' || kind == 'M'; }

static int last_matrix(const char *kinds) {
  int last = (int)strlen(kinds) - 1;
  while (!is_matrix(kinds[last])) last--;
  return last;
}

static bool check_operand(const decomposing *d, char kind, int i, const ir_type *matrix) {
  const ir_type *type = d->operands[i]->type;
  int batch_rank = matrix->rank - 2;
  bool fits = batch_rank >= 0 && type->rank == batch_rank + 1 + is_matrix(kind) &&
              type->dtype == (kind == 'i' ? HLORUN_I32 : matrix->dtype);
  for (int at = 0; fits && at < batch_rank; at++) fits = type->dims[at] == matrix->dims[at];
  if (fits && (kind != 'S' || type->dims[batch_rank] == type->dims[batch_rank + 1])) return true;
  return refuse_call(d, "operand %d must be a batch of %s like the others, got %s", i,
                     kind == 'S'   ? "square matrices"
                     : kind == 'M' ? "matrices"
                                   : "vectors",
                     ir_type_to_name(type).text);
}

// What a routine of the CPU finds in the operand's memory, which it takes for column-major. With
// the layouts that JAX writes, that is the operand itself.
static array operand_as_read(const decomposing *d, int i, bool matrix) {
  const ir_type *type = d->operands[i]->type;
  int64_t dims[IR_MAX_RANK];
  for (int at = 0; at < type->rank; at++)
    dims[at] = type->dims[matrix && at >= type->rank - 2 ? 2 * type->rank - 3 - at : at];
  array x = ir_reshape(d->b, operand_in_layout(d, i), type->rank, dims);
  return matrix ? swapped(d->b, x, type->rank - 2, type->rank - 1) : x;
}

static array result_as_written(const decomposing *d, int i, array x, int batch_rank) {
  bool matrix = x && x->type->rank == batch_rank + 2;
  return result_from_layout(d, i, matrix ? swapped(d->b, x, batch_rank, batch_rank + 1) : x);
}

// A routine, and which of its results the op has.
typedef struct invocation {
  routine_call call;
  routine *function;
  int batch_rank;  // that the routine does not see
  int count, sources[MAX_BATCHED], positions[MAX_BATCHED];
  const ir_type *types[MAX_BATCHED];
} invocation;

static void invoke(ir_builder *b, const void *context, const array *in, array *out) {
  const invocation *v = context;
  array all[MAX_ROUTINE_RESULTS] = {0};
  if (b->status == HLORUN_OK) v->function(b, &v->call, in, all);
  for (int i = 0; i < v->count; i++) {
    const ir_type *type = v->types[i];
    int rank = type->rank - v->batch_rank;
    array x = all[v->sources[i]], none = zeros(b, type->dtype, rank, type->dims + v->batch_rank);
    out[i] = x ? x : none;
    if (!x || !none) continue;
    if (x->type->count == 1 && none->type->rank == 0) out[i] = ir_reshape(b, x, 0, NULL);
    if (out[i] && !ir_type_equal(out[i]->type, none->type))
      refuse_call(v->call.d, "result %d must hold a %s for each matrix", v->positions[i],
                  ir_type_to_name(x->type).text);
  }
}

static bool starts_with_batch(const ir_type *type, const ir_type *matrix) {
  for (int at = 0; at < matrix->rank - 2; at++)
    if (at >= type->rank || type->dims[at] != matrix->dims[at]) return false;
  return true;
}

static bool choose_results(invocation *v, const char *results, const ir_type *matrix) {
  const decomposing *d = v->call.d;
  if (d->result_count < (int)strlen(results))
    return refuse_call(d, "expected %zu results, got %d", strlen(results), d->result_count);
  for (int i = 0; results[i]; i++) {
    if (results[i] == '.') continue;
    if (!starts_with_batch(d->result_types[i], matrix)) {
      if (v->call.letters[JOB] == 'N') continue;  // a placeholder for vectors
      return refuse_call(d, "result %d must have the batch dimensions of the operands", i);
    }
    v->sources[v->count] = results[i] - '0';
    v->positions[v->count] = i;
    v->types[v->count++] = d->result_types[i];
  }
  return true;
}

static bool read_operands(routine_call *call, const target *t, array *in) {
  const decomposing *d = call->d;
  const char *kinds = t->routine->inputs;
  int first = t->is_old ? (int)strlen(t->routine->old_scalars) : 0, count = (int)strlen(kinds);
  bool has_factor = t->routine->function == trsm && !t->is_old && d->operand_count == count + 1;
  if (d->operand_count != first + count + has_factor)
    return refuse_call(d, "expected %d operands, got %d", first + count, d->operand_count);
  if (has_factor) in[count] = d->operands[count];
  CHECK(!t->is_old || read_old_scalars(call, t->routine->old_scalars, &in[count]));
  if (in[count] && in[count]->type->rank != 0) return refuse_call(d, "its factor must be a scalar");
  const ir_type *matrix = d->operands[first + last_matrix(kinds)]->type;
  hlorun_dtype real = dtype_real_part(matrix->dtype);
  if (t->dtype ? matrix->dtype != t->dtype : real != HLORUN_F32 && real != HLORUN_F64)
    return refuse_call(d, "it takes no matrices of %s", dtype_name(matrix->dtype));
  for (int i = 0; i < count; i++) {
    CHECK(check_operand(d, kinds[i], first + i, matrix));
    in[i] = t->dtype ? operand_as_read(d, first + i, is_matrix(kinds[i])) : d->operands[first + i];
  }
  return d->b->status == HLORUN_OK;
}

static void decompose_linalg_call(const decomposing *d) {
  ir_builder *b = d->b;
  target t = find_target(d->op->attrs.call.name);
  const ir_attr *config = ir_backend_config(d->op);
  routine *function = t.routine->function;
  invocation v = {.call = {d, {'L', 'L', 'N', 'N', 'V', 'V', 'N'}, 0, 0}, .function = function};
  if (!t.is_old && !read_attributes(&v.call, config, t.dtype ? t.routine->attributes : "")) return;
  // cuSOLVER's gesvd is given a wide matrix as its transpose.
  if (ir_attr_int(ir_attr_get(config, "transposed"), 0) && function == lapack_gesdd)
    t.results = "01324";
  array in[MAX_ROUTINE_INPUTS + 1] = {0}, out[MAX_BATCHED] = {0};
  if (!read_operands(&v.call, &t, in) || !check_letters(&v.call, t.routine)) return;
  const ir_type *matrix = in[last_matrix(t.routine->inputs)]->type;
  if (!choose_results(&v, t.results, matrix)) return;
  for (int i = 0; i < d->result_count; i++) d->results[i] = ir_filled(b, d->result_types[i], 0);
  if (function == potrf || function == getrf || function == trsm) {
    invoke(b, &v, in, out);
  } else if (matrix->count > 0) {
    v.batch_rank = matrix->rank - 2;
    int count = (int)strlen(t.routine->inputs);
    run_one_by_one(b, &(batched){invoke, &v, v.batch_rank, count, v.count, in, v.types}, out);
  }
  for (int i = 0; i < v.count && out[i]; i++)
    d->results[v.positions[i]] =
        t.dtype ? result_as_written(d, v.positions[i], out[i], matrix->rank - 2) : out[i];
}

decomposition *find_linalg_target(const char *name) {
  return find_target(name).routine ? decompose_linalg_call : NULL;
}
