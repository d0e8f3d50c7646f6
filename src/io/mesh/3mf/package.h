/* A 3MF file is a package: a ZIP archive whose entries, the parts, are mostly XML. */
#ifndef SNELL_IO_MESH_3MF_PACKAGE_H
#define SNELL_IO_MESH_3MF_PACKAGE_H

#include "io/file.h"
#include "world/table.h"

#define SNL_NO_PART SIZE_MAX

typedef struct snl_package {
    void *libzip, *expat;
    struct zip *archive;
    size_t part_count;
    snl_table parts;             /* each one's index, by its name */
    size_t unpacked, most_bytes; /* how much has been inflated, and how much may be */
} snl_package;

/* The package borrows the file's bytes, and must be closed even after a failure. */
snell_status snl_open_package(const snl_file *file, snl_package *package);
void snl_close_package(snl_package *package);

/* SNL_NO_PART if there is none. Letter case, a leading slash and escapes such as %20 do not count.
 */
snell_status snl_find_part(const snl_package *package, const char *name, size_t *part);

const char *snl_part_name(const snl_package *package, size_t part);

/* Appends the whole part. */
snell_status snl_read_part(snl_package *package, size_t part, snl_bytes *bytes);

/* Says what to do with an element of this name, without its prefix, inside the element whose rule
 * has the id `parent`. The root's parent is 0. */
typedef struct snl_xml_rule {
    int parent, id;
    const char *name;
    /* May be NULL. The attributes are a name and a value in turn, and end in NULL. */
    snell_status (*begin)(void *context, const char **attributes);
} snl_xml_rule;

/* The rules end in one without a name. An element that has no rule is skipped with its contents.
 * A message begins with the part's name and the line. */
snell_status snl_parse_part(snl_package *package, size_t part, const snl_xml_rule *rules,
                            void *context);

#endif
