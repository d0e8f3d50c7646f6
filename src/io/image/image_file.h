/* Reading textures and skies. */
#ifndef SNELL_IO_IMAGE_IMAGE_FILE_H
#define SNELL_IO_IMAGE_IMAGE_FILE_H

#include "world/world.h"

/* Adds an image from its file's bytes. The message does not name the file. */
snell_status snl_decode_image(snell_world *world, const char *bytes, size_t size, uint32_t *id);

#endif
