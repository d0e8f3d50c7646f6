/* Writing PNG. */
#ifndef SNELL_IO_IMAGE_PNG_H
#define SNELL_IO_IMAGE_PNG_H

#include "world/picture.h"

snell_status snl_write_png(const char *path, const snell_picture *picture,
                           const snell_write_options *options);

#endif
