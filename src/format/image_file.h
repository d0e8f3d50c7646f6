/* Reading textures and skies. */
#ifndef SNELL_FORMAT_IMAGE_FILE_H
#define SNELL_FORMAT_IMAGE_FILE_H

#include "world/world.h"

/* Adds an image of any format but EXR from its file's bytes. The message does not name the file. */
snell_status snl_decode_image(snell_world *world, const char *bytes, size_t size, uint32_t *id);

/* Refuses a size over the limits, or one that no file of so few bytes can hold. */
snell_status snl_check_image_size(int64_t width, int64_t height, size_t bytes);

#endif
