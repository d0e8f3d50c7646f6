/* Writing EXR. The messages do not name the file. */
#ifndef SNELL_IO_IMAGE_EXR_H
#define SNELL_IO_IMAGE_EXR_H

#include "io/file.h"
#include "world/world.h"

/* Whether EXR can be written here. */
snell_status snl_check_exr(void);

typedef struct snl_channel {
    char name[16];
    const void *first; /* number */
    size_t pixel_stride, row_stride;
    bool whole; /* it holds int32_t, and not float */
} snl_channel;

/* Every channel is stored as floats. The caller frees the bytes, even after a failure. */
snell_status snl_encode_exr(const snl_channel *channels, size_t count, uint32_t width,
                            uint32_t height, snl_bytes *bytes);

#endif
