#include "render/survey.h"

static const snl_curve flat;
static const snl_look nothing;

static inline uint64_t hit_key(const snell_hit *hit) {
    return (uint64_t)hit->geometry << 32 | hit->primitive;
}

/* Returns `curve`, or the flat one. */
static const snl_curve *find_curve(const snell_stage *stage, const snell_hit *hit,
                                   const snl_part *part, snl_curve *curve) {
    const snl_mesh *mesh = part->mesh;
    const uint32_t triangle = part_member(part, hit->primitive);
    const uint32_t *vertices = mesh->triangles.items[triangle].at;
    const uint32_t *indices =
        mesh->normal_triangles.count ? mesh->normal_triangles.items[triangle].at : vertices;
    if (indices[0] == SNELL_NONE || indices[1] == SNELL_NONE || indices[2] == SNELL_NONE) {
        return &flat;
    }
    quad edges[3]; /* to each corner from the next */
    for (int i = 0; i < 3; i++) {
        edges[i] =
            vec3_narrow(placed_vector(stage, hit,
                                      vec3_sub(mesh->positions.items[vertices[i]],
                                               mesh->positions.items[vertices[(i + 1) % 3]])));
    }
    quad rises = {0};
    for (int i = 0; i < 3; i++) {
        quad normal = placed_normal(stage, hit, quad_load_xyz(mesh->normals.items[indices[i]].xyz));
        rises[i] = -quad_dot(edges[(i + 2) % 3], normal);
        normal[3] = quad_dot(edges[i], normal);
        curve->normals[i] = normal;
    }
    curve->rises = rises;
    return curve;
}

SNL_INLINE void survey_runs(const snell_stage *stage, const snl_look *sky, const snell_hit *hits,
                            size_t count, snl_survey *survey, bool with_curves) {
    snl_curve *spare = survey->curves;
    for (size_t i = 0; i < count;) {
        const snell_hit *hit = &hits[i];
        const snl_look *look = sky;
        const snl_curve *curve = &flat;
        uint64_t telling = UINT64_MAX; /* the bits of a key that may change the outcome */
        if (is_hit(hit)) {
            const snl_part *part = part_at(stage, hit);
            look = &finish_at(stage, hit)->look;
            survey->traits |= look_traits(look);
            if (with_curves && part->smooth) {
                curve = find_curve(stage, hit, part, spare);
                spare += curve == spare;
            }
            if (part->colored) {
                survey->traits |= SNL_VARIES;
            }
            telling = part->alike ? hit_key(&(snell_hit){.geometry = UINT32_MAX}) : telling;
        }
        const size_t first = i;
        const uint64_t key = hit_key(hit);
        do {
            survey->look_of[i] = (const float *)look;
            if (with_curves) {
                survey->curve_of[i] = (const float *)curve;
            }
        } while (++i < count && !((hit_key(&hits[i]) ^ key) & telling) &&
                 hits[i].instance == hit->instance);
        survey->hit_count += is_hit(hit) ? i - first : 0;
    }
    survey->curved = spare != survey->curves;
}

void snl_survey_hits(const snell_stage *stage, const snl_look *sky, const snell_hit *hits,
                     size_t count, snl_survey *survey) {
    survey->traits = 0;
    survey->hit_count = 0;
    if (stage->has_smooth) {
        survey_runs(stage, sky, hits, count, survey, true);
    } else {
        survey_runs(stage, sky, hits, count, survey, false);
    }
    for (size_t i = count; i % SNL_MOST_LANES; i++) {
        survey->look_of[i] = (const float *)&nothing;
        survey->curve_of[i] = (const float *)&flat;
    }
}

/* The mesh's own curve still says how far shadow rays are lifted. */
void snl_set_normal(snl_survey *survey, size_t index, quad normal) {
    snl_curve *curve = &survey->own_curves[index];
    *curve = *(const snl_curve *)survey->curve_of[index];
    for (int i = 0; i < 3; i++) {
        normal[3] = curve->normals[i][3];
        curve->normals[i] = normal;
    }
    survey->curve_of[index] = (const float *)curve;
    survey->curved = true;
}
