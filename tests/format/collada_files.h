/* Writes small DAE files for tests. */
#ifndef SNELL_TESTS_FORMAT_COLLADA_FILES_H
#define SNELL_TESTS_FORMAT_COLLADA_FILES_H

#include "render/studio.h"

#define SHAPE "<instance_geometry url='#g'/>"

/* Each part that is NULL is that of a tetrahedron which reaches from the origin to (1.5, 2.5, 0.5).
 */
typedef struct collada {
    const char *asset;
    const char *points; /* with one blank between numbers */
    const char *faces;
    const char *nodes;     /* of the scene; SHAPE stands for the mesh */
    const char *libraries; /* any further ones */
} collada;

static inline const char *or_else(const char *text, const char *otherwise) {
    return text ? text : otherwise;
}

/* Returns the name. */
static inline const char *save_collada(const char *name, collada parts) {
    const char *points = or_else(parts.points, "0 0 0 1.5 0 0 0 2.5 0 0 0 0.5");
    size_t numbers = 1;
    for (const char *at = points; *at; at++) {
        numbers += *at == ' ';
    }
    enter_scratch_folder();
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fprintf(file,
            "<?xml version='1.0'?><COLLADA version='1.4.1'><asset>%s</asset>%s"
            "<library_geometries><geometry id='g'><mesh><source id='p'>"
            "<float_array id='a' count='%zu'>%s</float_array>"
            "<technique_common><accessor source='#a' count='%zu' stride='3'>"
            "<param name='X'/><param name='Y'/><param name='Z'/></accessor></technique_common>"
            "</source><vertices id='v'><input semantic='POSITION' source='#p'/></vertices>"
            "%s</mesh></geometry></library_geometries>"
            "<library_visual_scenes><visual_scene id='s'>%s</visual_scene></library_visual_scenes>"
            "<scene><instance_visual_scene url='#s'/></scene></COLLADA>",
            or_else(parts.asset, ""), or_else(parts.libraries, ""), numbers, points, numbers / 3,
            or_else(parts.faces, "<triangles count='4'><input semantic='VERTEX' source='#v'/>"
                                 "<p>0 2 1 0 1 3 0 3 2 1 2 3</p></triangles>"),
            or_else(parts.nodes, "<node>" SHAPE "</node>"));
    assert_int_equal(fclose(file), 0);
    return name;
}

#endif
