/* Files that the build puts into the program. */
#ifndef SNELL_VIEWER_EMBEDDED_H
#define SNELL_VIEWER_EMBEDDED_H

#include <stddef.h>

typedef struct embedded_file {
    const char *name; /* within the folder that was embedded; NULL ends a list */
    const unsigned char *bytes;
    size_t size;
} embedded_file;

extern const embedded_file page_files[], example_files[];

#endif
