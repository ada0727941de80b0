// Plain types that every part of hlorun shares. The conventions of hlorun.h hold here.
#ifndef HLORUN_TYPES_H
#define HLORUN_TYPES_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define HLORUN_API __attribute__((visibility("default")))
#else
#define HLORUN_API
#endif

// Later releases may add codes: treat all but HLORUN_OK as failure.
typedef enum hlorun_status {
  HLORUN_OK = 0,
  HLORUN_INVALID_INPUT = 1,     // a program or a tensor file is malformed
  HLORUN_INVALID_ARGUMENT = 2,  // a call's arguments or options are wrong
  HLORUN_UNSUPPORTED = 3,       // valid, but this release or this engine cannot do it
  HLORUN_NOT_FOUND = 4,         // no such file, function or argument
  HLORUN_OUT_OF_MEMORY = 5,
  HLORUN_SYSTEM_ERROR = 6,  // the operating system refused a request
  HLORUN_INTERNAL_ERROR = 7,
  HLORUN_CHECK_FAILED = 8,  // a `check` op found a value that is not as expected
  HLORUN_CANCELLED = 9,     // the work was called off before its end
  HLORUN_TIMED_OUT = 10,
  HLORUN_STATUS_MAX_ENUM = 0x7FFFFFFF
} hlorun_status;

// Filled by a call that fails, untouched by one that succeeds. It owns nothing, and may be NULL.
typedef struct hlorun_error {
  hlorun_status status;
  uint32_t line, column;  // in the program's text, from 1; 0 where there is no such place
  uint32_t reserved[5];
  char message[2016];  // UTF-8: the place, the cause and the remedy
} hlorun_error;

// Element types. An element takes a whole number of bytes: a boolean is one byte, 0 or 1, and a
// type narrower than a byte lies in the low bits of its own byte, with the rest zero.
typedef enum hlorun_dtype {
  HLORUN_DTYPE_NONE = 0,
  HLORUN_BOOL = 1,
  HLORUN_I8 = 2,
  HLORUN_I16 = 3,
  HLORUN_I32 = 4,
  HLORUN_I64 = 5,
  HLORUN_U8 = 6,
  HLORUN_U16 = 7,
  HLORUN_U32 = 8,
  HLORUN_U64 = 9,
  HLORUN_F16 = 10,
  HLORUN_BF16 = 11,
  HLORUN_F32 = 12,
  HLORUN_F64 = 13,
  HLORUN_C64 = 14,  // two f32: real, imaginary
  HLORUN_C128 = 15,
  HLORUN_I2 = 16,
  HLORUN_I4 = 17,
  HLORUN_U2 = 18,
  HLORUN_U4 = 19,
  HLORUN_F4E2M1FN = 20,
  HLORUN_F6E2M3FN = 21,
  HLORUN_F6E3M2FN = 22,
  HLORUN_F8E3M4 = 23,
  HLORUN_F8E4M3 = 24,
  HLORUN_F8E4M3FN = 25,
  HLORUN_F8E4M3FNUZ = 26,
  HLORUN_F8E4M3B11FNUZ = 27,
  HLORUN_F8E5M2 = 28,
  HLORUN_F8E5M2FNUZ = 29,
  HLORUN_F8E8M0FNU = 30,
  HLORUN_TF32 = 31,  // an f32 whose low 13 bits are zero
  HLORUN_DTYPE_MAX_ENUM = 0x7FFFFFFF
} hlorun_dtype;

// Memory hooks, called from any thread that uses the client. `alignment` is a power of two, at
// most 64, and `size` is never 0. `allocate` returns NULL on failure; `release` never gets NULL.
// Neither may call the library.
typedef struct hlorun_allocator {
  void *(*allocate)(void *user_data, size_t size, size_t alignment);
  void (*release)(void *user_data, void *memory);
  void *user_data;
} hlorun_allocator;

#ifdef __cplusplus
}
#endif

#endif
