/* The formats of models and scenes, by extension. */
#ifndef SNELL_IO_FORMATS_H
#define SNELL_IO_FORMATS_H

#include "io/model.h"

snell_status snl_read_3mf(const snl_file *file, snl_model *model);
snell_status snl_read_off(const snl_file *file, snl_model *model);

typedef struct snl_format {
    const char *extension;
    snell_status (*read)(const snl_file *file, snl_model *model);
    bool is_scene, has_z_up;
    bool reads_in_parts; /* as file.h describes; otherwise it is given the whole file */
} snl_format;

/* NULL if the extension is none that Snell reads. */
const snl_format *snl_find_format(const char *path);

/* Fails with the list of the extensions that Snell reads. */
snell_status snl_refuse_format(const char *path);

#endif
