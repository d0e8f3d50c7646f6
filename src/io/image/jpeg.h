/* Writing JPEG. The messages do not name the file. */
#ifndef SNELL_IO_IMAGE_JPEG_H
#define SNELL_IO_IMAGE_JPEG_H

#include "io/file.h"

/* Whether JPEG can be written here. */
snell_status snl_check_jpeg(void);

/* The picture has no alpha. The caller frees the bytes, even after a failure. */
snell_status snl_encode_jpeg(const snell_picture *picture, snl_bytes *bytes);

#endif
