// What only C can ask of the .npy functions. tests/cli/test_npy.py checks the format with NumPy.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hlorun/io.h"
#include "support/api_fixture.h"

static void a_file_reads_back_even_as_allocations_fail(void **state) {
  api_fixture *f = *state;
  static const float data[4] = {1, -2, 3.5F, 1e30F};
  char path[] = "/tmp/hlorun-npy-XXXXXX";
  close(mkstemp(path));
  hlorun_buffer *buffer = api_vector(f, data);
  api_expect_ok(f, hlorun_npy_write(buffer, path, &f->err));
  hlorun_buffer_free(buffer);

  hlorun_status status = HLORUN_OUT_OF_MEMORY;
  for (long attempt = 1; status != HLORUN_OK; attempt++) {
    f->memory.failing_attempt = f->memory.attempts + attempt;
    status = hlorun_npy_read(f->client, path, HLORUN_DTYPE_NONE, &buffer, &f->err);
    if (status == HLORUN_OK) continue;
    api_expect_error(f, status, HLORUN_OUT_OF_MEMORY, path);
    assert_null(buffer);
  }
  unlink(path);
  assert_int_equal(hlorun_buffer_info(buffer)->byte_size, sizeof data);
  api_expect_vector(hlorun_buffer_data(buffer), data);
  hlorun_buffer_free(buffer);
}

static void failures_have_their_own_status(void **state) {
  api_fixture *f = *state;
  static const struct {
    const char *path;
    hlorun_status status;
    const char *message;
  } cases[] = {
      {"lost.npy", HLORUN_NOT_FOUND, "lost.npy: cannot read"},
      {"tests", HLORUN_SYSTEM_ERROR, "tests: cannot read"},
      {"LICENSE", HLORUN_INVALID_INPUT, "LICENSE: not a .npy file"},
      {NULL, HLORUN_INVALID_ARGUMENT, "is NULL"},
  };
  hlorun_buffer *buffer = NULL;
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    api_expect_error(f, hlorun_npy_read(f->client, cases[i].path, HLORUN_F32, &buffer, &f->err),
                     cases[i].status, cases[i].message);

  api_expect_ok(f,
                hlorun_buffer_create(f->client, HLORUN_DTYPE_NONE, 0, NULL, NULL, &buffer, NULL));
  api_expect_error(f, hlorun_npy_write(buffer, "token.npy", &f->err), HLORUN_UNSUPPORTED,
                   "cannot hold !stablehlo.token");
  hlorun_buffer_free(buffer);
}

static void a_type_that_numpy_lacks_keeps_its_width(void **state) {
  api_fixture *f = *state;
  static const float data[4] = {1, -2, 3.5F, 256};
  char path[] = "/tmp/hlorun-npy-XXXXXX";
  close(mkstemp(path));
  hlorun_buffer *buffer = NULL, *again = NULL;
  api_expect_ok(
      f, hlorun_buffer_create(f->client, HLORUN_TF32, 1, &(int64_t){4}, data, &buffer, &f->err));
  api_expect_ok(f, hlorun_npy_write(buffer, path, &f->err));
  hlorun_tensor_info argument = {.dtype = HLORUN_TF32, .rank = 1};
  api_expect_error(f, hlorun_argument_read(f->client, path, &argument, &again, &f->err),
                   HLORUN_INVALID_ARGUMENT, "is no type");
  argument.dims = &(int64_t){4};
  api_expect_ok(f, hlorun_argument_read(f->client, path, &argument, &again, &f->err));
  unlink(path);
  assert_int_equal(hlorun_buffer_info(again)->dtype, HLORUN_TF32);
  api_expect_vector(hlorun_buffer_data(again), data);
  hlorun_buffer_free(buffer);
  hlorun_buffer_free(again);
}

static void the_result_of_a_failed_call_is_not_written(void **state) {
  api_fixture *f = *state;
  api_compile(f, "func.func @main(%x: tensor<?xi8>) -> tensor<?xi8> { return %x : tensor<?xi8> }",
              NULL);
  hlorun_buffer *x = api_vector(f, NULL), *y = NULL;
  api_expect_ok(f, hlorun_function_call_async(f->function, &x, 1, &y, 1, NULL, NULL, &f->err));
  api_expect_error(f, hlorun_npy_write(y, "missing/y.npy", &f->err), HLORUN_INVALID_ARGUMENT,
                   "wrong element type");
  hlorun_buffer_free(x);
  hlorun_buffer_free(y);
}

static void a_link_or_a_pipe_is_not_replaced(void **state) {
  api_fixture *f = *state;
  char folder[] = "/tmp/hlorun-npy-XXXXXX", file[64], link[64], fifo[64], bytes[256];
  assert_non_null(mkdtemp(folder));
  snprintf(file, sizeof file, "%s/file", folder);
  snprintf(link, sizeof link, "%s/link", folder);
  snprintf(fifo, sizeof fifo, "%s/fifo", folder);
  close(creat(file, 0600));
  assert_int_equal(symlink(file, link) | mkfifo(fifo, 0600), 0);
  int reader = open(fifo, O_RDONLY | O_NONBLOCK);
  hlorun_buffer *buffer = api_vector(f, NULL);
  api_expect_ok(f, hlorun_npy_write(buffer, link, &f->err));
  api_expect_ok(f, hlorun_npy_write(buffer, fifo, &f->err));
  hlorun_buffer_free(buffer);

  enum { SIZE = 128 + 16 };  // as numpy.save writes four floats
  struct stat about;
  assert_int_equal(read(reader, bytes, sizeof bytes), SIZE);
  assert_true(stat(file, &about) == 0 && about.st_size == SIZE && (about.st_mode & 0777) == 0600);
  assert_int_equal(close(reader) | unlink(file) | unlink(link) | unlink(fifo) | rmdir(folder), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST(a_file_reads_back_even_as_allocations_fail),
      API_TEST(failures_have_their_own_status),
      API_TEST(a_type_that_numpy_lacks_keeps_its_width),
      API_TEST(a_link_or_a_pipe_is_not_replaced),
      API_TEST(the_result_of_a_failed_call_is_not_written),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
