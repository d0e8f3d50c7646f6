/* stb's JPEG writer. Its reader is snl_decode_with_stb. Only a build with SNELL_HAS_STB has this.
 */
#ifndef SNELL_IO_IMAGE_STB_H
#define SNELL_IO_IMAGE_STB_H

#include <stdint.h>

/* Encodes packed rows of three bytes a pixel, and hands the file to `store` piece by piece. */
void snl_stb_write_jpeg(const uint8_t *pixels, uint32_t width, uint32_t height, int quality,
                        void (*store)(void *context, void *bytes, int size), void *context);

#endif
