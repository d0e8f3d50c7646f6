#include "render/survey.h"

static const snl_curve flat;
static const snl_look nothing;

static inline uint64_t hit_key(const snell_hit *hit) {
    return (uint64_t)hit->geometry << 32 | hit->primitive;
}

/* Returns `curve`, or the flat one. */
static const snl_curve *find_curve(const snl_mesh *mesh, uint32_t triangle, snl_curve *curve) {
    const uint32_t *vertices = mesh->triangles.items[triangle].at;
    const uint32_t *indices =
        mesh->normal_triangles.count ? mesh->normal_triangles.items[triangle].at : vertices;
    if (indices[0] == SNELL_NONE || indices[1] == SNELL_NONE || indices[2] == SNELL_NONE) {
        return &flat;
    }
    quad edges[3]; /* to each corner from the next */
    for (int i = 0; i < 3; i++) {
        edges[i] = vec3_narrow(vec3_sub(mesh->positions.items[vertices[i]],
                                        mesh->positions.items[vertices[(i + 1) % 3]]));
    }
    quad rises = {0};
    for (int i = 0; i < 3; i++) {
        quad normal = quad_load_xyz(mesh->normals.items[indices[i]].xyz);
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
            const snl_part *part = &stage->parts.items[hit->geometry];
            look = &finish_at(stage, hit)->look;
            survey->traits |= look_traits(look);
            if (with_curves && part->smooth) {
                curve = find_curve(part->mesh, part_member(part, hit->primitive), spare);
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
        } while (++i < count && !((hit_key(&hits[i]) ^ key) & telling));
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

static rgb mesh_color(const snl_mesh *mesh, uint32_t triangle, const snell_hit *hit) {
    if (mesh->triangle_colors.count) {
        return mesh->triangle_colors.items[triangle];
    }
    const float weights[3] = {(float)greater(1.0 - hit->u - hit->v, 0), hit->u, hit->v};
    rgb sum = {0, 0, 0};
    for (int i = 0; i < 3; i++) {
        sum += mesh->vertex_colors.items[mesh->triangles.items[triangle].at[i]] * weights[i];
    }
    return sum;
}

static bool floor_is_odd(double value) {
    int64_t whole = fabs(value) < 0x1p62 ? (int64_t)value : 0;
    return (whole - ((double)whole > value)) & 1;
}

static bool is_on_odd_square(const snell_stage *stage, const snell_surface *surface,
                             double frequency, bool curved) {
    vec3 point =
        vec3_scale(vec3_add(vec3_from_doubles(surface->position), stage->origin), frequency);
    /* A face that lies across an axis may lie in the wall between two cubes, where rounding would
     * pick the colour. That axis is left out. */
    double across = curved ? 2 : 1 - 0x1p-20;
    vec3 normal = vec3_abs(vec3_from_floats(surface->normal));
    return (normal.x < across && floor_is_odd(point.x)) ^
           (normal.y < across && floor_is_odd(point.y)) ^
           (normal.z < across && floor_is_odd(point.z));
}

rgb snl_color_at(const snell_stage *stage, const snl_finish *finish, const snell_hit *hit,
                 const snell_surface *surface) {
    const snl_part *part = &stage->parts.items[hit->geometry];
    bool odd =
        finish->checker_frequency > 0 &&
        is_on_odd_square(stage, surface, finish->checker_frequency, part->kind == SNL_SPHERE);
    rgb color = odd ? finish->checker_color : finish->look.color;
    if (!part->colored) {
        return color;
    }
    uint32_t triangle = part_member(part, hit->primitive);
    rgb own = mesh_color(part->mesh, triangle, hit);
    return mesh_material(part->mesh, triangle) ? color * own : own;
}
