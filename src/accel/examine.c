#include "accel/examine.h"

const double snl_axes[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

bool snl_sees(const snell_query *rules, size_t place, const snell_scene *scene, snell_id name) {
    if (rules->skip) {
        const snell_id skipped = skipped_at(rules, place);
        if (memcmp(&skipped, &name, sizeof name) == 0) {
            return false;
        }
    }
    if (!rules->masks && !rules->mask) {
        return true;
    }
    const uint32_t of_instance =
        name.instance == SNELL_NONE ? UINT32_MAX : scene->instances[name.instance].mask;
    return mask_at(rules, place) & of_instance &
           owner_of(scene, name.instance)->geometries[name.geometry].mask;
}

bool snl_admits(const snl_sheaf *sheaf, size_t ray, uint32_t instance, uint32_t id,
                snl_meeting met) {
    const snell_query *rules = sheaf->errand->rules;
    const uint32_t culled = met.side == SNELL_BACK ? SNELL_CULL_BACK_FACES : SNELL_CULL_FRONT_FACES;
    const snell_id name = public_id(sheaf->errand->scene, instance, id);
    if ((rules->flags & culled) ||
        !snl_sees(rules, sheaf->place[ray], sheaf->errand->scene, name)) {
        return false;
    }
    const snell_crossing candidate = {met.t,         met.u,    met.v,   name.primitive,
                                      name.geometry, instance, met.side};
    return !rules->filter || rules->filter(rules->filter_context, sheaf->place[ray], &candidate);
}

/* NULL once the room is used up. */
static snell_step *add_step(const snl_search *search, snell_step_kind kind, uint32_t depth) {
    snl_log *log = search->log;
    if (log->count++ >= log->room) {
        return NULL;
    }
    snell_step *step = &log->steps[log->count - 1];
    const double end = search->aim.tmax;
    *step = (snell_step){kind,
                         depth,
                         SNELL_NONE,
                         SNELL_NONE,
                         search->instance,
                         .t = end < longest_distance(search->sheaf->errand) ||
                                      search->sheaf->id[search->ray] != SNELL_NONE
                                  ? end
                                  : INFINITY};
    return step;
}

void snl_log_box(const snl_search *search, snell_step_kind kind, snl_bounds box, uint32_t depth,
                 bool is_leaf) {
    snl_log *log = search->log;
    if (kind == SNELL_STEP_TEST_BOX) {
        log->cost.boxes_tested++;
    } else {
        log->cost.boxes_entered++;
        log->depth = depth;
    }
    snell_step *step = add_step(search, kind, depth);
    for (int axis = 0; step && axis < 3; axis++) {
        step->is_leaf = is_leaf;
        step->lower[axis] = box.lower[axis] + search->scene->anchor[axis];
        step->upper[axis] = box.upper[axis] + search->scene->anchor[axis];
    }
}

static void log_primitive(const snl_search *search, snell_step_kind kind, snl_leaf leaf,
                          size_t lane) {
    snell_step *step = add_step(search, kind, search->log->depth);
    if (step) {
        const snell_id name =
            public_id(search->sheaf->errand->scene, search->instance, leaf_id(leaf, lane));
        step->primitive = name.primitive;
        step->geometry = name.geometry;
        snl_shape shape;
        read_shape(search->scene, leaf, lane, &shape);
        snl_bound_shape(&shape, (const double[3]){0}, step->lower, step->upper);
    }
}

void snl_log_tests(const snl_search *search, snl_leaf leaf) {
    for (size_t lane = 0; lane < leaf.count && leaf.kind != SNL_INSTANCE; lane++) {
        search->log->cost.primitives_tested++;
        log_primitive(search, SNELL_STEP_TEST_PRIMITIVE, leaf, lane);
    }
}

static void search_instance(snl_search *search, uint32_t instance) {
    uint32_t *recent = &search->recent[instance % 4];
    const snl_sheaf *sheaf = search->sheaf;
    if (*recent == instance || !sees_instance(sheaf->errand->rules, sheaf->place[search->ray],
                                              &search->scene->instances[instance])) {
        return;
    }
    *recent = instance;
    snl_search inner = search_within(search, instance);
    if (vec3_max_norm(vec3_from_doubles(inner.aim.direction)) > 0) {
        inner.scene->walks.ray(&inner);
    }
}

/* For the goals that ask about the origin. True if the shape needs no more thought. */
static bool settle_around(const snl_search *search, const snl_shape *shape, uint32_t id) {
    snl_sheaf *sheaf = search->sheaf;
    const snl_meeting exit = {.side = SNELL_BACK};
    if (sheaf->errand->rules && !snl_admits(sheaf, search->ray, search->instance, id, exit)) {
        return shape->kind != SNL_TRIANGLE;
    }
    const double depth =
        shape->kind == SNL_TRIANGLE
            ? snl_triangle_holds(shape->numbers, search->aim.origin) - 1
            : solid_of(shape->kind)->depth(shape->numbers, vec3_from_doubles(search->aim.origin));
    if (depth == 0) {
        end_search(sheaf, search->ray, search->instance, id);
    } else if (depth > 0) {
        note_crossing(sheaf, search->ray, search->instance, id, exit);
    }
    return depth == 0 || shape->kind != SNL_TRIANGLE;
}

static void examine_primitive(snl_search *search, snl_leaf leaf, size_t lane) {
    snl_sheaf *sheaf = search->sheaf;
    const uint32_t id = leaf_id(leaf, lane);
    snl_shape shape;
    read_shape(search->scene, leaf, lane, &shape);
    search->tally->double_tests++;
    if (sheaf->errand->goal >= SNL_COUNT_AROUND && settle_around(search, &shape, id)) {
        return;
    }
    snl_meeting met[2];
    const int count = meet_shape(&shape, &search->aim, met, &search->tally->exact_tests);
    for (int i = 0; i < count; i++) {
        if (take_meeting(sheaf, search->ray, search->instance, id, met[i]) && search->log) {
            search->aim.tmax = met[i].t;
            log_primitive(search, SNELL_STEP_HIT, leaf, lane);
        }
    }
}

void snl_examine(snl_search *search, snl_leaf leaf, unsigned lanes) {
    while (lanes && !is_over(search)) {
        const unsigned lane = take_bit(&lanes);
        if (leaf.kind == SNL_INSTANCE) {
            search_instance(search, leaf_id(leaf, lane) - first_instance_id(search->scene));
        } else {
            examine_primitive(search, leaf, lane);
        }
        search->aim.tmax = search->sheaf->t[search->ray];
    }
}
