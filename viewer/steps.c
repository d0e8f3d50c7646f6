#include "steps.h"

#include <stdlib.h>
#include <string.h>

static uint32_t flags_for(bool near_first, bool prunes) {
    return (near_first ? 0 : SNELL_STEPS_UNORDERED) | (prunes ? 0 : SNELL_STEPS_UNPRUNED);
}

uint32_t get_switches(exchange *call) {
    const bool near_first = get_whole(call, "nearFirst", 0, 1);
    return flags_for(near_first, get_whole(call, "prune", 0, 1));
}

static json_int_t signed_id(uint32_t id) {
    return id == SNELL_NONE ? -1 : (json_int_t)id;
}

/* The key under which a JSON object keeps what belongs to an id. */
typedef struct id_key {
    char text[24];
} id_key;

static id_key key_of(uint32_t id) {
    id_key key;
    (void)snprintf(key.text, sizeof key.text, "%" JSON_INTEGER_FORMAT, signed_id(id));
    return key;
}

void find_world_matrix(const step_source *source, uint32_t instance, double matrix[12]) {
    static const double identity[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
    memcpy(matrix, identity, sizeof identity);
    if (instance != SNELL_NONE) {
        (void)snell_instance_matrix(source->scene, instance, matrix);
    }
    double origin[3] = {0};
    if (source->stage) {
        (void)snell_stage_scene(source->stage, origin);
    }
    for (int axis = 0; axis < 3; axis++) {
        matrix[4 * axis + 3] += origin[axis];
    }
}

void add_matrix(json_t *matrices, const step_source *source, uint32_t instance) {
    const id_key key = key_of(instance);
    if (json_object_get(matrices, key.text)) {
        return;
    }
    double matrix[12];
    find_world_matrix(source, instance, matrix);
    json_t *numbers = json_array();
    for (int i = 0; i < 12; i++) {
        (void)json_array_append_new(numbers, json_real(matrix[i]));
    }
    (void)json_object_set_new(matrices, key.text, numbers);
}

json_t *json_place(const snell_step *step) {
    const bool is_box = step->primitive == SNELL_NONE;
    return json_pack("{sI si sb sI so so}", is_box ? "box" : "primitive",
                     (json_int_t)(is_box ? step->box : step->primitive), "depth", (int)step->depth,
                     "leaf", (int)step->is_leaf, "instance", signed_id(step->instance), "lower",
                     JSON_TRIPLE(step->lower), "upper", JSON_TRIPLE(step->upper));
}

json_t *json_cost(const snell_scene *scene, const snell_ray *ray, uint32_t flags) {
    snell_cost cost = {0};
    const snell_query query = {.flags = flags, .costs = &cost};
    if (snell_list_steps(scene, ray, NULL, 0, &(size_t){0}, &query) != SNELL_OK) {
        return NULL;
    }
    return json_pack("{sI sI}", "boxes", (json_int_t)cost.boxes_tested, "primitives",
                     (json_int_t)cost.primitives_tested);
}

/* JSON has no infinity, so such a distance is left out. */
static json_t *json_step(const snell_step *step) {
    static const char *const kinds[] = {"test", "enter", "primitive", "hit", "defer", "prune"};
    const double(*slabs)[2] = step->slabs;
    json_t *made = json_place(step);
    (void)json_object_set_new(made, "kind", json_string(kinds[step->kind]));
    (void)json_object_set_new(made, "entry", json_real(step->entry));
    (void)json_object_set_new(made, "exit", json_real(step->exit));
    if (step->primitive == SNELL_NONE) {
        (void)json_object_set_new(made, "slabs",
                                  json_pack("[[ff][ff][ff]]", slabs[0][0], slabs[0][1], slabs[1][0],
                                            slabs[1][1], slabs[2][0], slabs[2][1]));
    }
    return made;
}

/* Gives a primitive's step its object and its number there, and adds that object's name. */
static void name_primitive(const step_source *source, const snell_step *step, json_t *made,
                           json_t *names) {
    const snell_identity identity = snell_stage_identify(
        source->stage, (snell_id){step->primitive, step->geometry, step->instance});
    (void)json_object_set_new(made, "object", json_integer(identity.object));
    (void)json_object_set_new(made, "triangle", json_integer(signed_id(identity.triangle)));
    (void)json_object_set_new(names, key_of(identity.object).text,
                              json_string(snell_world_object_name(source->world, identity.object)));
}

static json_t *json_switch_costs(const snell_scene *scene, const snell_ray *ray) {
    return json_pack("[[oo][oo]]", json_cost(scene, ray, flags_for(false, false)),
                     json_cost(scene, ray, flags_for(false, true)),
                     json_cost(scene, ray, flags_for(true, false)),
                     json_cost(scene, ray, flags_for(true, true)));
}

json_t *json_traversal(const step_source *source, const snell_ray *ray, uint32_t flags) {
    snell_step *steps = malloc(MOST_STEPS * sizeof *steps);
    size_t count = 0;
    if (!steps || snell_list_steps(source->scene, ray, steps, MOST_STEPS, &count,
                                   &(snell_query){.flags = flags}) != SNELL_OK) {
        free(steps);
        return NULL;
    }
    json_t *list = json_array();
    json_t *matrices = json_object();
    json_t *names = json_object();
    for (size_t i = 0; i < count && i < MOST_STEPS; i++) {
        json_t *made = json_step(&steps[i]);
        if (source->stage && steps[i].primitive != SNELL_NONE) {
            name_primitive(source, &steps[i], made, names);
        }
        add_matrix(matrices, source, steps[i].instance);
        (void)json_array_append_new(list, made);
    }
    free(steps);
    return json_pack(
        "{so sI so so so sI so*}", "steps", list, "count", (json_int_t)count, "matrices", matrices,
        "names", names, "switchCosts", json_switch_costs(source->scene, ray), "primitives",
        (json_int_t)snell_describe(source->scene).primitives, "tmax", json_real(ray->tmax));
}
