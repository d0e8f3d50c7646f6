/* Reads the transforms and the coordinates of a DAE file.
 *
 * Assimp gets a copy of the file in which each run of transforms is replaced by an empty node with
 * a number. So wherever Assimp puts a node, its children tell which matrices are its own. */
#include "io/mesh/assimp/precision.h"
#include "io/text/number.h"
#include "io/text/text.h"

#include <stdio.h>
#include <stdlib.h>

#define MARKER "$snell$" /* no valid id begins so */

typedef struct scan {
    const char *copied_to; /* in the file */
    snl_bytes copy;
    SNL_LIST(snl_matrix) matrices;
} scan;

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t\r\n");
}

/* The text just after the tag, comment or CDATA section that begins at `at`. */
static const char *skip_markup(const char *at) {
    const char *close = begins_with(at, "<!--")        ? "-->"
                        : begins_with(at, "<![CDATA[") ? "]]>"
                                                       : NULL;
    if (close) {
        const char *found = strstr(at, close);
        return found ? found + strlen(close) : at + strlen(at);
    }
    for (char quote = 0; *at && (quote || *at != '>'); at++) {
        quote = (char)(*at == quote ? 0 : !quote && (*at == '"' || *at == '\'') ? *at : quote);
    }
    return at + (*at != 0);
}

static bool opens(const char *tag, const char *name) {
    return begins_with(tag + 1, name) && strchr("> \t\r\n", tag[1 + strlen(name)]);
}

static const char *find_text(const char *content) {
    while (begins_with(content = skip_spaces(content), "<!--")) {
        content = skip_markup(content);
    }
    return content + (begins_with(content, "<![CDATA[") ? strlen("<![CDATA[") : 0);
}

static bool take_numbers(const char *at, size_t count, double *numbers) {
    for (size_t i = 0; at && i < count; i++) {
        const char *begin = skip_spaces(at);
        at = snl_parse_double(begin, '.', &numbers[i]);
        at = !at || *at == ',' ? snl_parse_double(begin, ',', &numbers[i]) : at;
    }
    return at != NULL;
}

/* The node stands at the eye, and its -z points at the target. */
static snl_matrix look_at(vec3 eye, vec3 target, vec3 up) {
    const vec3 back = unit_or_zero(vec3_sub(eye, target));
    const vec3 right = unit_or_zero(vec3_cross(up, back));
    const vec3 columns[] = {right, vec3_cross(back, right), back, eye};
    snl_matrix matrix;
    for (size_t i = 0; i < 4; i++) {
        matrix_set_column(&matrix, i, columns[i]);
    }
    return matrix;
}

/* As RenderMan's RiSkew: points slide along `slide`, so that `turned` swings toward it. */
static snl_matrix skew(double degrees, vec3 turned, vec3 slide) {
    slide = unit_or_zero(slide);
    const double along = vec3_dot(turned, slide);
    const vec3 across = vec3_along(turned, slide, -along);
    const double width = vec3_length(across);
    const snl_turn turn = snl_turn_by_degrees(isfinite(degrees) ? degrees : 0);
    const double slope =
        (width * turn.sine + along * turn.cosine) / (width * turn.cosine - along * turn.sine);
    const vec3 rates = vec3_scale(across, (slope - along / width) / width);
    snl_matrix matrix = matrix_from_doubles(NULL);
    for (size_t i = 0; degrees != 0 && i < 3; i++) {
        matrix_set_column(
            &matrix, i, vec3_along(matrix_column(&matrix, i), slide, point_on_axis(rates, (int)i)));
    }
    return matrix;
}

enum { TRANSLATE, SCALE, ROTATE, MATRIX, LOOK_AT, SKEW, KINDS };

static const struct {
    const char *name;
    size_t numbers;
} transforms[KINDS] = {{"translate", 3}, {"scale", 3},  {"rotate", 4},
                       {"matrix", 16},   {"lookat", 9}, {"skew", 7}};

static void add_transform(snl_matrix *matrix, int kind, const double *numbers) {
    if (kind == TRANSLATE) {
        snl_add_translation(matrix, vec3_from_doubles(numbers));
    } else if (kind == SCALE) {
        snl_add_scale(matrix, vec3_from_doubles(numbers));
    } else if (kind == ROTATE) {
        snl_add_rotation(matrix, vec3_from_doubles(numbers), numbers[3]);
    } else {
        const snl_matrix step =
            kind == MATRIX ? matrix_from_doubles(numbers)
            : kind == SKEW
                ? skew(numbers[0], vec3_from_doubles(numbers + 1), vec3_from_doubles(numbers + 4))
                : look_at(vec3_from_doubles(numbers), vec3_from_doubles(numbers + 3),
                          vec3_from_doubles(numbers + 6));
        *matrix = matrix_product(matrix, &step);
    }
}

/* The text just after the end tag, or NULL if the content holds another element. */
static const char *skip_content(const char *content) {
    const char *tag = strchr(content, '<');
    while (tag && tag[1] == '!') {
        tag = strchr(skip_markup(tag), '<');
    }
    return tag && tag[1] == '/' ? skip_markup(tag) : NULL;
}

/* Copies what lies before the transform, and starts a matrix unless it follows another. */
static snell_status mark_transform(scan *work, const char *tag) {
    if (work->matrices.count && skip_spaces(work->copied_to) == tag) {
        return SNELL_OK;
    }
    char marker[64];
    (void)snprintf(marker, sizeof marker, "<node id='" MARKER "%zu'/>", work->matrices.count);
    SNL_REQUIRE(SNL_EXTEND(work->copy, work->copied_to, (size_t)(tag - work->copied_to)));
    SNL_REQUIRE(SNL_EXTEND(work->copy, marker, strlen(marker)));
    return SNL_APPEND(work->matrices, matrix_from_doubles(NULL));
}

static snell_status scan_file(const snl_file *file, scan *work, snl_roundings *table) {
    for (size_t i = strlen(file->bytes); i < file->size; i++) {
        if (file->bytes[i]) {
            return SNL_REFUSE(SNELL_BAD_FILE, SNL_ZERO_BYTE);
        }
    }
    for (const char *tag = strchr(file->bytes, '<'), *next = NULL; tag; tag = strchr(next, '<')) {
        const char *content = next = skip_markup(tag);
        int kind = 0;
        while (kind < KINDS && !opens(tag, transforms[kind].name)) {
            kind++;
        }
        if (opens(tag, "ph")) {
            return SNL_REFUSE(SNELL_UNSUPPORTED,
                              "byte %td: Assimp cannot read a polygon with holes; export the model "
                              "again with its faces triangulated",
                              tag - file->bytes);
        }
        if (opens(tag, "float_array")) {
            (void)snl_note_coordinates(table, find_text(content), '<', true);
        }
        /* One that lacks numbers stays, for Assimp to refuse if it matters. */
        double numbers[16] = {0};
        const char *end = kind < KINDS && content[-2] != '/' ? skip_content(content) : NULL;
        if (end && take_numbers(find_text(content), transforms[kind].numbers, numbers)) {
            SNL_REQUIRE(mark_transform(work, tag));
            add_transform(&work->matrices.items[work->matrices.count - 1], kind, numbers);
            next = work->copied_to = end;
        }
    }
    const size_t rest = (size_t)(file->bytes + file->size - work->copied_to);
    return SNL_EXTEND(work->copy, work->copied_to, rest);
}

/* Parents come before their children, so the nodes' own matrices are gathered first. */
static void place_nodes(const scan *work, snl_imported *scene) {
    imported_node *nodes = scene->nodes.items;
    for (size_t i = 1; i < scene->nodes.count; i++) {
        const size_t index = begins_with(nodes[i].name, MARKER)
                                 ? strtoul(nodes[i].name + strlen(MARKER), NULL, 10)
                                 : SIZE_MAX;
        snl_matrix *parent = &nodes[nodes[i].record->parent].to_scene;
        nodes[i].to_scene = matrix_from_doubles(NULL);
        if (index < work->matrices.count) {
            *parent = matrix_product(parent, &work->matrices.items[index]);
        }
    }
    for (size_t i = 1; i < scene->nodes.count; i++) {
        nodes[i].to_scene =
            matrix_product(&nodes[nodes[i].record->parent].to_scene, &nodes[i].to_scene);
    }
}

snell_status snl_import_collada(const snl_file *file, snl_decoders *decoders, snl_imported *scene,
                                snl_roundings *table) {
    scan work = {.copied_to = file->bytes};
    snell_status status = scan_file(file, &work, table);
    if (status == SNELL_OK) {
        const snl_file copy = {.bytes = work.copy.items, .size = work.copy.count};
        status = snl_import(decoders, snl_assimp_job(&copy, "dae", file->size), scene);
    }
    if (status == SNELL_OK) {
        place_nodes(&work, scene);
    }
    free(work.copy.items);
    free(work.matrices.items);
    return status;
}
