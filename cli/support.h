// Complaints, memory and words, for every part of the command. What allocates exits if memory runs
// out, and its caller frees the result.
#ifndef HLORUN_CLI_SUPPORT_H
#define HLORUN_CLI_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2 };

// Prints a line to standard error.
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define REFUSE(...) (complain(__VA_ARGS__), (bool)false)

// Cleared, with one item to spare.
void *new_array(size_t count, size_t size);
// Replaces an array of `count` items by one of `new_count`.
void *grow_array(void *array, size_t count, size_t new_count, size_t size);
char *new_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
void free_texts(char **texts);  // NULL, or an array that ends in NULL

bool is_position(const char *text);
// Whether the first `length` characters of `text` are `word`.
bool is_word(const char *text, size_t length, const char *word);
// How far those are from `word`, as a slip of the keys or a shortening; SIZE_MAX if too far.
size_t slip_distance(const char *text, size_t length, const char *word);

#endif
