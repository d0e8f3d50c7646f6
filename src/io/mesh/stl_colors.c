/* Each convention has five bits a channel, and a flag in the top bit.
 *
 *   convention            lowest bits   a facet has its own colour if the flag is
 *   VisCAM and SolidView  blue          set
 *   Materialise Magics    red           clear; the others have the one after "COLOR=" in the title
 *   MeshLab               red           set, though its title is like that of Magics
 */
#include "io/mesh/stl_colors.h"

enum { FLAG = 0x8000, CHANNEL_BITS = 5, BRIGHTEST = 31 };

typedef struct convention {
    unsigned own_flag; /* FLAG or 0 */
    bool red_is_lowest;
    rgb others; /* the colour of a facet without its own */
} convention;

/* The three bytes after "COLOR="; NULL if the title has none. */
static const uint8_t *find_title_color(const char *title) {
    const size_t length = strlen("COLOR=");
    for (size_t i = 0; i + length + 3 <= SNL_STL_TITLE_SIZE; i++) {
        if (memcmp(title + i, "COLOR=", length) == 0) {
            return (const uint8_t *)title + i + length;
        }
    }
    return NULL;
}

static bool all_are(const uint16_t *attributes, size_t count, uint16_t value) {
    size_t same = 0;
    while (same < count && attributes[same] == value) {
        same++;
    }
    return same == count;
}

/* Many programs leave the attributes unset, or number their facets there. Such values differ even
 * where the flag is clear, or else are one byte over and over, such as 0xff or 0xcd. */
static bool are_flagged_colors(const uint16_t *attributes, size_t count) {
    bool any_flagged = false;
    uint16_t unflagged = 0;
    for (size_t i = 0; i < count; i++) {
        if (attributes[i] & FLAG) {
            any_flagged = true;
        } else if (attributes[i] && unflagged && attributes[i] != unflagged) {
            return false;
        } else if (attributes[i]) {
            unflagged = attributes[i];
        }
    }
    return any_flagged && !all_are(attributes, count, (uint16_t)((attributes[0] & 0xff) * 0x101));
}

static snell_status decode(const convention *rule, const uint16_t *attributes, snl_mesh *mesh) {
    float levels[BRIGHTEST + 1];
    for (int i = 0; i <= BRIGHTEST; i++) {
        levels[i] = snl_decode_srgb((double)i / BRIGHTEST);
    }
    SNL_REQUIRE(SNL_RESERVE(mesh->triangle_colors, mesh->triangles.count));
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        const float low = levels[attributes[i] & BRIGHTEST];
        const float green = levels[attributes[i] >> CHANNEL_BITS & BRIGHTEST];
        const float high = levels[attributes[i] >> 2 * CHANNEL_BITS & BRIGHTEST];
        const rgb own = rule->red_is_lowest ? (rgb){low, green, high} : (rgb){high, green, low};
        mesh->triangle_colors.items[mesh->triangle_colors.count++] =
            (attributes[i] & FLAG) == rule->own_flag ? own : rule->others;
    }
    return SNELL_OK;
}

snell_status snl_color_stl(const char title[SNL_STL_TITLE_SIZE], const uint16_t *attributes,
                           rgb plain, snl_mesh *mesh) {
    static const char meshlab[] = "COLOR=\x7f\x7f\x7f MATERIAL=";
    const size_t count = mesh->triangles.count;
    const uint8_t *whole = find_title_color(title);
    if (!whole || memcmp(title, meshlab, strlen(meshlab)) == 0) {
        return are_flagged_colors(attributes, count)
                   ? decode(&(convention){FLAG, whole != NULL, plain}, attributes, mesh)
                   : SNELL_OK;
    }
    /* Attributes that are all zero are unused, and do not make a black model. */
    const convention magics = {all_are(attributes, count, 0) ? FLAG : 0, true,
                               (rgb){snl_decode_srgb(whole[RED] / 255.0),
                                     snl_decode_srgb(whole[GREEN] / 255.0),
                                     snl_decode_srgb(whole[BLUE] / 255.0)}};
    return decode(&magics, attributes, mesh);
}
