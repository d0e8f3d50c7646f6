/* What the targets for models and scenes share. */
#ifndef SNELL_TESTS_FUZZ_LOADING_H
#define SNELL_TESTS_FUZZ_LOADING_H

#include "fuzz/fuzz.h"

/* What follows this in an input is a second file. */
#define COMPANION_MARK "\n@@@\n"

/* Loads the input as the file `name`, and checks the refusal, or else the world and its picture.
 * A path with the extension `companion` leads to the second file. */
void load_and_check(const char *name, const char *companion, const uint8_t *data, size_t size);

#endif
