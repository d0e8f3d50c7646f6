/* Files in memory, in place of the disk, so that no input can lead to a real one. */
#ifndef SNELL_TESTS_FUZZ_MEMORY_FILES_H
#define SNELL_TESTS_FUZZ_MEMORY_FILES_H

#include "fuzz/fuzz.h"

/* From now on, any path with this extension leads to these bytes, which are borrowed. There are two
 * slots, and NULL empties one. Paths with .png or .hdr always lead to a small picture. For fopen,
 * the first slot is named "offered" before its extension. */
void offer_file(int slot, const char *extension, const void *bytes, size_t size);

#endif
