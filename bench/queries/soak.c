/* Rays aimed at the corners and edges of closed meshes. One from inside must hit, and one from
 * outside must cross an even number of times. */
#include "generate.h"
#include "measure.h"
#include "subject.h"
#include "support/random.h"
#include "utility.h"

#include <stdio.h>

enum { BATCHES = 25, TUNNEL_RADIUS = 4 };

/* The tunnel, scaled, moved, and perhaps rounded to whole numbers. */
typedef struct soak_form {
    const char *name;
    size_t triangles;
    vec3 scale, shift;
    bool on_lattice;
} soak_form;

static const soak_form FORMS[] = {
    {"a ring-shaped tunnel", 200000, .scale = {1, 1, 1}},
    {"the same, 10,000 from the origin", 20000, {1, 1, 1}, .shift = {1e4, -1e4, 1e4}},
    {"flattened a thousandfold", 20000, .scale = {1, 1e-3, 1}},
    {"on a lattice, with the rays", 2000, {16, 16, 16}, .on_lattice = true},
};

typedef struct faults {
    size_t rays, escapes[3]; /* Snell, Embree, and its robust mode */
    size_t odd_counts[2];
} faults;

static void place_point(const soak_form *form, vec3 point, float placed[3]) {
    const vec3 scaled = {point.x * form->scale.x, point.y * form->scale.y, point.z * form->scale.z};
    vec3_to_floats(vec3_add(scaled, form->shift), placed);
    for (int axis = 0; form->on_lattice && axis < 3; axis++) {
        placed[axis] = roundf(placed[axis]);
    }
}

typedef struct soaking {
    const soak_form *form;
    model plain, placed;
    rng random;
} soaking;

/* Every other ray is aimed at a corner. It starts near the tunnel's axis, or far beyond that. */
static void aim_rays(soaking *own, bool from_outside, const ray_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        const uint32_t *corners = own->plain.triangles[i * own->plain.primitives / set->count];
        const size_t first = random_below(&own->random, 3);
        const vec3 start = vec3_from_floats(own->placed.vertices[corners[first]]);
        const vec3 end = vec3_from_floats(own->placed.vertices[corners[(first + 1) % 3]]);
        const double along = i % 2 ? 0 : (double)(1 + random_below(&own->random, 255)) / 256;
        const vec3 target = vec3_along(start, vec3_sub(end, start), along);

        const vec3 wall = vec3_from_floats(own->plain.vertices[corners[first]]);
        const vec3 axis = vec3_scale(vec3_normalize((vec3){wall.x, 0, wall.z}), TUNNEL_RADIUS);
        const vec3 inside = vec3_add(axis, random_in_cube(&own->random, 0.25));
        snell_ray *ray = &set->rays[i];
        *ray = (snell_ray){.tmax = INFINITY};
        place_point(own->form,
                    from_outside ? vec3_along(wall, vec3_normalize(vec3_sub(inside, wall)),
                                              4 * TUNNEL_RADIUS)
                                 : inside,
                    ray->origin);
        vec3_to_floats(vec3_sub(target, vec3_from_floats(ray->origin)), ray->direction);
    }
}

static void count_escapes(const snell_scene *scene, RTCScene trees[2], const ray_set *set,
                          float *distances, faults *found) {
    answers ours = allocate_answers(set);
    require_ok(snell_trace(scene, set->rays, ours.hits, set->count, NULL));
    for (size_t i = 0; i < set->count; i++) {
        found->escapes[0] += ours.hits[i].primitive == SNELL_NONE;
    }
    for (int robust = 0; robust < 2; robust++) {
        peer_trace(&(peer_mode){trees[robust], .width = 1}, set, distances);
        for (size_t i = 0; i < set->count; i++) {
            found->escapes[1 + robust] += distances[i] == INFINITY;
        }
    }
    free_answers(&ours);
}

static void count_odd(const snell_scene *scene, RTCScene tree, const ray_set *set, float *theirs,
                      faults *found) {
    uint32_t *ours = allocate(set->count, sizeof *ours);
    require_ok(snell_count_crossings(scene, set->rays, ours, set->count, NULL));
    peer_trace(&(peer_mode){tree, .width = 1}, set, theirs);
    for (size_t i = 0; i < set->count; i++) {
        found->odd_counts[0] += ours[i] % 2;
        found->odd_counts[1] += (uint32_t)theirs[i] % 2;
    }
    release(ours);
}

static faults soak(const settings *chosen, const peer *embree, const soak_form *form) {
    soaking own = {form, generate_tunnel(form->triangles), generate_tunnel(form->triangles), {1}};
    for (size_t i = 0; i < own.plain.vertex_count; i++) {
        place_point(form, vec3_from_floats(own.plain.vertices[i]), own.placed.vertices[i]);
    }
    snell_scene *scene = subject_build(&chosen->builds[THIS_BUILD], &own.placed,
                                       subject_options(chosen, SNELL_BALANCED), NULL, NULL)
                             .scene;
    RTCScene trees[3] = {
        peer_build(embree, &own.placed, LAYOUT_PLAIN, RTC_BUILD_QUALITY_MEDIUM, false, NULL),
        peer_build(embree, &own.placed, LAYOUT_PLAIN, RTC_BUILD_QUALITY_MEDIUM, true, NULL),
        peer_build_for_crossings(embree, &own.placed)};
    const size_t count = (size_t)chosen->side * chosen->side;
    ray_set set = {allocate(count, sizeof(snell_ray)), .count = count};
    float *theirs = allocate(count + PEER_SPARE, sizeof *theirs);
    faults found = {.rays = BATCHES * count};
    for (int batch = 0; batch < BATCHES; batch++) {
        set.crossings = false;
        aim_rays(&own, false, &set);
        count_escapes(scene, trees, &set, theirs, &found);
        set.crossings = true;
        aim_rays(&own, true, &set);
        count_odd(scene, trees[2], &set, theirs, &found);
    }
    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        rtcReleaseScene(trees[i]);
    }
    release(theirs);
    release(set.rays);
    snell_scene_destroy(scene);
    free_model(&own.plain);
    free_model(&own.placed);
    return found;
}

bool run_soak(const settings *chosen, const peer *embree) {
    puts("\n## Soak\n\n"
         "| closed mesh | rays of each kind | escape Snell | Embree | its robust mode "
         "| odd counts, Snell | Embree |\n| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    bool flawless = true;
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        const faults found = soak(chosen, embree, &FORMS[i]);
        printf("| %s | %zu | %zu | %zu | %zu | %zu | %zu |\n", FORMS[i].name, found.rays,
               found.escapes[0], found.escapes[1], found.escapes[2], found.odd_counts[0],
               found.odd_counts[1]);
        flawless &= found.escapes[0] == 0 && found.odd_counts[0] == 0;
    }
    return flawless;
}
