// Runs an HLO module on any PJRT plugin, through the raw C API and without libhlorun:
//
//   build/pjrt_example build/libhlorun_pjrt.so examples/pjrt/statistics.hlo.pb
//
// The module takes x[2,3], w[3] and a scale, and gives y = scale * (x @ w) and the sum of y.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "pjrt/abi.h"  // OpenXLA's pjrt_c_api.h serves as well

static const PJRT_Api *api;

static void stop(const char *what, int length, const char *why) {
  fprintf(stderr, "%s: %.*s\n", what, length, why);
  exit(1);
}

static void check(const char *what, PJRT_Error *error) {
  if (!error) return;
  PJRT_Error_Message_Args args = {.struct_size = sizeof args, .error = error};
  api->PJRT_Error_Message(&args);
  stop(what, (int)args.message_size, args.message);
}

// Every function takes one struct, which carries its own size and brings back the results.
#define CALL(name, args, ...)                                           \
  PJRT_##name##_Args args = {.struct_size = sizeof(args), __VA_ARGS__}; \
  check(#name, api->PJRT_##name(&(args)))

static void wait_for(PJRT_Event *event) {
  CALL(Event_Await, await, .event = event);
  CALL(Event_Destroy, destroy, .event = event);
}

static PJRT_LoadedExecutable *compile(PJRT_Client *client, const char *path) {
  static char code[1 << 16];
  FILE *file = fopen(path, "rb");
  if (!file) stop(path, -1, "cannot read the file");
  PJRT_Program program = {.struct_size = sizeof program, .code = code, .format = "hlo"};
  program.code_size = fread(code, 1, sizeof code, file);
  program.format_size = 3;
  fclose(file);
  // A CompileOptionsProto that asks for one replica and one partition.
  static const char options[] = {0x1A, 4, 0x20, 1, 0x28, 1};
  CALL(Client_Compile, made, .client = client, .program = &program, .compile_options = options,
       .compile_options_size = sizeof options);
  return made.executable;
}

static PJRT_Buffer *upload(PJRT_Client *client, const float *data, const int64_t *dims,
                           size_t rank) {
  CALL(Client_AddressableDevices, found, .client = client);
  CALL(Client_BufferFromHostBuffer, made, .client = client, .data = data,
       .type = PJRT_Buffer_Type_F32, .dims = dims, .num_dims = rank,
       .device = found.addressable_devices[0]);
  wait_for(made.done_with_host_buffer);
  return made.buffer;
}

static void download(PJRT_Buffer *buffer, void *data, size_t size) {
  CALL(Buffer_ToHostBuffer, copy, .src = buffer, .dst = data, .dst_size = size);
  wait_for(copy.event);
}

int main(int argc, char **argv) {
  if (argc != 3) stop("usage", -1, "pjrt_example PLUGIN.so statistics.hlo.pb");
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  const PJRT_Api *(*get_api)(void) = NULL;
  if (library) *(void **)&get_api = dlsym(library, "GetPjrtApi");
  if (!get_api) stop("not a PJRT plugin", -1, dlerror());
  api = get_api();

  CALL(Plugin_Initialize, initialize, .extension_start = NULL);
  CALL(Client_Create, create, .num_options = 0);
  PJRT_Client *client = create.client;
  PJRT_LoadedExecutable *executable = compile(client, argv[2]);

  // Three inputs, and room for two results.
  PJRT_Buffer *buffers[5] = {
      upload(client, (float[]){1, 2, 3, 4, 5, 6}, (int64_t[]){2, 3}, 2),
      upload(client, (float[]){1, 10, 100}, (int64_t[]){3}, 1),
      upload(client, (float[]){0.5F}, NULL, 0),
  };
  PJRT_ExecuteOptions options = {.struct_size = sizeof options};
  CALL(LoadedExecutable_Execute, execute, .executable = executable, .options = &options,
       .num_devices = 1, .num_args = 3, .argument_lists = (PJRT_Buffer *const *[]){buffers},
       .output_lists = (PJRT_Buffer * *[]){buffers + 3});

  float y[2], sum;
  download(buffers[3], y, sizeof y);
  download(buffers[4], &sum, sizeof sum);
  printf("y = [%g, %g], sum = %g\n", y[0], y[1], sum);

  for (int i = 0; i < 5; i++) {
    CALL(Buffer_Destroy, destroy, .buffer = buffers[i]);
  }
  CALL(LoadedExecutable_Destroy, unload, .executable = executable);
  CALL(Client_Destroy, close, .client = client);
  return 0;
}
