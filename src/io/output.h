/* Writing a file so that it appears whole or not at all. */
#ifndef SNELL_IO_OUTPUT_H
#define SNELL_IO_OUTPUT_H

#include "io/file.h"

/* Writes the pieces one after another, as a file that appears whole or not at all. */
snell_status snl_write_pieces(const char *path, const snl_piece *pieces, size_t count);

#endif
