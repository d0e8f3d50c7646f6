/* The plane of circles: its tree, one ray's steps, and the splits that the builder weighed. */
#include "steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CIRCLES = 5000, LARGEST_RADIUS = 50 };

static void get_edits(exchange *call, plane_recipe *recipe) {
    double numbers[MOST_EDITS * EDIT_NUMBERS];
    const int count = get_list(call, "edits", MOST_EDITS * EDIT_NUMBERS, numbers);
    const double most[EDIT_NUMBERS] = {recipe->preset.count + MOST_EDITS - 1, PLANE_WIDTH,
                                       PLANE_HEIGHT, LARGEST_RADIUS};
    bool is_good = count % EDIT_NUMBERS == 0;
    for (int i = 0; is_good && i < count; i++) {
        is_good = numbers[i] >= 0 && numbers[i] <= most[i % EDIT_NUMBERS];
        recipe->edits[i / EDIT_NUMBERS][i % EDIT_NUMBERS] = is_good ? (float)numbers[i] : 0;
    }
    if (!is_good) {
        refuse(call, HTTP_BAD_REQUEST,
               "each edit must be a circle's number, a place in the plane and a radius up to %d",
               LARGEST_RADIUS);
    }
    recipe->edit_count = is_good ? (uint32_t)count / EDIT_NUMBERS : 0;
}

static bool is_same_preset(circle_preset a, circle_preset b) {
    return a.kind == b.kind && a.count == b.count && a.seed == b.seed;
}

static bool is_same_recipe(const plane_recipe *a, const plane_recipe *b) {
    bool same = is_same_preset(a->preset, b->preset) && a->leaf_size == b->leaf_size &&
                a->edit_count == b->edit_count;
    for (uint32_t i = 0; same && i < a->edit_count * EDIT_NUMBERS; i++) {
        same = a->edits[i / EDIT_NUMBERS][i % EDIT_NUMBERS] ==
               b->edits[i / EDIT_NUMBERS][i % EDIT_NUMBERS];
    }
    return same;
}

/* A removed circle stays as one that the library drops, so that the others keep their numbers. */
static bool place_circles(circle_plane *plane, const plane_recipe *recipe) {
    if (!plane->preset_circles || !is_same_preset(plane->recipe.preset, recipe->preset)) {
        free(plane->preset_circles);
        plane->preset_circles = make_circles(recipe->preset);
    }
    plane->recipe = *recipe;
    plane->count = recipe->preset.count;
    const uint32_t room = plane->count + MOST_EDITS;
    plane->circles = plane->preset_circles ? malloc(room * sizeof *plane->circles) : NULL;
    if (!plane->circles) {
        return false;
    }
    for (uint32_t i = 0; i < room; i++) {
        plane->circles[i] =
            i < plane->count ? plane->preset_circles[i] : (snell_sphere){.radius = NAN};
    }
    for (uint32_t i = 0; i < recipe->edit_count; i++) {
        const float *edit = recipe->edits[i];
        const uint32_t index = (uint32_t)edit[0];
        plane->circles[index] = (snell_sphere){{edit[1], edit[2], 0}, edit[3] > 0 ? edit[3] : NAN};
        plane->count = index < plane->count ? plane->count : index + 1;
    }
    return true;
}

static snell_status build_plane(circle_plane *plane, const plane_recipe *recipe) {
    forget_plane(plane);
    snell_builder *builder = NULL;
    snell_status status =
        place_circles(plane, recipe) ? snell_builder_create(&builder) : SNELL_OUT_OF_MEMORY;
    if (status == SNELL_OK) {
        snell_sphere_set spheres = {.spheres = plane->circles, .count = plane->count};
        status = snell_add_spheres(builder, &spheres, NULL);
    }
    /* The grid has about one square cell for each circle, in one layer. */
    const double cell = sqrt((double)PLANE_WIDTH * PLANE_HEIGHT / recipe->preset.count);
    snell_build_options options = {
        .branches = 2,
        .leaf_size = recipe->leaf_size,
        .grid_cells = {(uint32_t)ceil(PLANE_WIDTH / cell), (uint32_t)ceil(PLANE_HEIGHT / cell), 1}};
    for (int structure = 0; status == SNELL_OK && structure < STRUCTURES; structure++) {
        options.structure = (snell_structure)structure;
        status = snell_build(builder, &options, &plane->scenes[structure]);
    }
    snell_builder_destroy(builder);
    if (status != SNELL_OK) {
        forget_plane(plane);
    }
    return status;
}

/* It runs with the plane locked. The reply waits until the lock is released, since a client may be
 * slow to read. */
typedef snell_status plane_question(const viewer *app, const snell_scene *shown,
                                    const void *details, json_t **answer);

static void ask_plane(exchange *call, plane_question *question, const void *details) {
    plane_recipe recipe = {.preset.kind = get_choice(call, "preset", preset_names)};
    recipe.preset.count = get_whole(call, "count", 1, MOST_CIRCLES);
    recipe.preset.seed = get_whole(call, "seed", 0, UINT32_MAX);
    recipe.leaf_size = get_whole(call, "leaf", 1, 64);
    get_edits(call, &recipe);
    const int shown = get_choice(call, "structure", call->app->options.structure_names);
    if (call->status) {
        return;
    }
    circle_plane *plane = &call->app->plane;
    pthread_mutex_lock(&plane->lock);
    snell_status status = plane->circles && is_same_recipe(&recipe, &plane->recipe)
                              ? SNELL_OK
                              : build_plane(plane, &recipe);
    json_t *answer = NULL;
    if (status == SNELL_OK) {
        status = question(call->app, plane->scenes[shown], details, &answer);
    }
    pthread_mutex_unlock(&plane->lock);
    if (status != SNELL_OK && status != SNELL_OUT_OF_MEMORY) {
        refuse(call, HTTP_BAD_REQUEST, "%s", snell_last_error());
    }
    reply_json(call, answer);
}

/* A primitive is only its number, since the page has the circles. */
static bool add_to_tree(void *tree, const snell_step *step) {
    return json_array_append_new(tree, step->kind == SNELL_STEP_ENTER_BOX
                                           ? json_place(step)
                                           : json_integer(step->primitive)) == 0;
}

static snell_status describe_plane(const viewer *app, const snell_scene *shown, const void *details,
                                   json_t **answer) {
    (void)details;
    json_t *circles = json_array();
    for (uint32_t i = 0; i < app->plane.count; i++) {
        const snell_sphere *one = &app->plane.circles[i];
        (void)json_array_append_new(
            circles, isnan(one->radius) ? json_null()
                                        : json_triple(one->center[0], one->center[1], one->radius));
    }
    json_t *tree = json_array();
    const snell_status status = snell_visit_tree(shown, add_to_tree, tree);
    *answer = json_pack("{so so}", "circles", circles, "tree", tree);
    return status;
}

void answer_plane(exchange *call) {
    ask_plane(call, describe_plane, NULL);
}

typedef struct plane_ray {
    snell_ray ray;
    uint32_t flags;
} plane_ray;

static snell_status trace_plane(const viewer *app, const snell_scene *shown, const void *details,
                                json_t **answer) {
    const plane_ray *asked = details;
    json_t *costs = json_object();
    for (int structure = 0; structure < STRUCTURES; structure++) {
        (void)json_object_set_new(
            costs, app->options.structure_names[structure],
            json_cost(app->plane.scenes[structure], &asked->ray, asked->flags));
    }
    *answer = json_pack("{so so}", "traversal",
                        json_traversal(&(step_source){.scene = shown}, &asked->ray, asked->flags),
                        "costs", costs);
    return SNELL_OK;
}

void answer_plane_ray(exchange *call) {
    const double angle = TURN / 360 * get_real(call, "angle", -360, 360);
    plane_ray asked = {{.direction = {(float)cos(angle), (float)sin(angle)}, .tmax = INFINITY},
                       get_switches(call)};
    asked.ray.origin[0] = (float)get_real(call, "x", 0, PLANE_WIDTH);
    asked.ray.origin[1] = (float)get_real(call, "y", 0, PLANE_HEIGHT);
    ask_plane(call, trace_plane, &asked);
}

static json_t *json_side(const snell_split *split, int side) {
    return json_pack("{sI sf so so}", "count", (json_int_t)split->counts[side], "share",
                     split->shares[side], "lower", JSON_TRIPLE(split->lower[side]), "upper",
                     JSON_TRIPLE(split->upper[side]));
}

static snell_status list_splits(const viewer *app, const snell_scene *shown, const void *details,
                                json_t **answer) {
    (void)app;
    snell_split splits[SNELL_MAX_SPLITS];
    size_t count = 0;
    const snell_status status =
        snell_list_splits(shown, *(const uint32_t *)details, splits, &count);
    *answer = json_array();
    for (const snell_split *split = splits; split < splits + count; split++) {
        (void)json_array_append_new(*answer,
                                    json_pack("{si sf sf sb s[oo]}", "axis", (int)split->axis,
                                              "plane", split->plane, "cost", split->cost,
                                              "cheapest", (int)split->is_cheapest, "sides",
                                              json_side(split, 0), json_side(split, 1)));
    }
    return status;
}

void answer_plane_splits(exchange *call) {
    const uint32_t box = get_whole(call, "box", 0, UINT32_MAX);
    ask_plane(call, list_splits, &box);
}
