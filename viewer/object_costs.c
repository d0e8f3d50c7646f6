/* Which objects a view's camera rays spend their tests on. A primitive's test is charged to its
 * object, whether it is hit or not. So is the test of a box whose parent holds no other object.
 * Where it is asked for, each material counts as one object. */
#include "steps.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 40000, MOST_LISTED = 8, MOST_SECONDS = 20, MOST_DEPTH = 256 };

/* Instances can multiply a model's primitives past what can be counted one by one. */
enum { MOST_COUNTED = 20000000 };

/* The owner of a box that holds more than one object. That of an empty one is SNELL_NONE. */
#define SEVERAL (SNELL_NONE - 1)

typedef struct object_cost {
    uint32_t object, material;
    uint32_t size;              /* its primitives; 0 if they were not counted */
    uint64_t boxes, primitives; /* that were tested */
    uint32_t rays, hits;        /* that test it, and that end on it */
    uint32_t last_ray;          /* counted from 1 */
    uint32_t in_last_ray, worst_ray, in_worst_ray;
} object_cost;

typedef struct cost_job {
    const snell_stage *stage;
    bool by_material;
    size_t object_count;
    object_cost *objects;
    uint32_t *box_owners;      /* by box, outside the instances */
    uint32_t *instance_owners; /* of each instance's objects, the one that was tested last */
    uint32_t *costliest;       /* for each ray, the object that it spends most on, or SNELL_NONE */
    uint64_t total, shared;
    uint64_t path[MOST_DEPTH]; /* the boxes around what find_owners is at */
    uint32_t path_length;
} cost_job;

/* Returns the object of a primitive's step. */
static uint32_t note_object(cost_job *job, const snell_step *step) {
    const snell_identity identity = snell_stage_identify(
        job->stage, (snell_id){step->primitive, step->geometry, step->instance});
    const uint32_t object = job->by_material ? identity.material : identity.object;
    job->objects[object].object = object;
    job->objects[object].material = identity.material;
    if (step->instance != SNELL_NONE) {
        job->instance_owners[step->instance] = object;
    }
    return object;
}

/* Instances may repeat a large tree many times, so each counts as its first primitive's object. */
static bool find_owners(void *context, const snell_step *step) {
    cost_job *job = context;
    const bool is_outer = step->instance == SNELL_NONE;
    uint32_t owner = is_outer ? SNELL_NONE : job->instance_owners[step->instance];
    if (step->kind == SNELL_STEP_TEST_PRIMITIVE) {
        owner = note_object(job, step);
    } else if (is_outer && step->depth < MOST_DEPTH) {
        job->path[step->depth] = step->box;
        job->path_length = step->depth + 1;
    }
    if (owner == SNELL_NONE) {
        return true;
    }
    for (uint32_t depth = job->path_length; depth-- > 0;) {
        uint32_t *own = &job->box_owners[job->path[depth]];
        if (*own == owner || *own == SEVERAL) {
            break; /* The boxes around it already know. */
        }
        *own = *own == SNELL_NONE ? owner : SEVERAL;
    }
    return false;
}

/* The stage names nothing for an id past the end of its geometry. Returns whether it had any. */
static bool count_geometry(cost_job *job, snell_id id) {
    for (;; id.primitive++) {
        const snell_identity identity = snell_stage_identify(job->stage, id);
        if (identity.object == SNELL_NONE) {
            return id.primitive > 0;
        }
        job->objects[job->by_material ? identity.material : identity.object].size++;
    }
}

static void count_primitives(cost_job *job, const snell_scene_info *info) {
    if (info->primitives + info->dropped > MOST_COUNTED) {
        return;
    }
    for (uint32_t geometry = 0; geometry < info->geometries; geometry++) {
        (void)count_geometry(job, (snell_id){0, geometry, SNELL_NONE});
    }
    for (uint32_t instance = 0; instance < info->instances; instance++) {
        for (uint32_t geometry = 0; count_geometry(job, (snell_id){0, geometry, instance});) {
            geometry++;
        }
    }
}

static void charge(cost_job *job, uint32_t object, uint32_t ray, uint32_t boxes,
                   uint32_t primitives) {
    object_cost *own = &job->objects[object];
    if (own->last_ray != ray + 1) {
        own->last_ray = ray + 1;
        own->in_last_ray = 0;
        own->rays++;
    }
    own->boxes += boxes;
    own->primitives += primitives;
    own->in_last_ray += boxes + primitives;
    if (own->in_last_ray > own->in_worst_ray) {
        own->in_worst_ray = own->in_last_ray;
        own->worst_ray = ray;
    }
    uint32_t *costliest = &job->costliest[ray];
    if (*costliest == SNELL_NONE || own->in_last_ray > job->objects[*costliest].in_last_ray) {
        *costliest = object;
    }
}

static void charge_ray(cost_job *job, uint32_t ray, const snell_step *steps, size_t count) {
    uint32_t parent_owner = job->box_owners[0]; /* that of the root */
    uint32_t hit = SNELL_NONE;
    for (const snell_step *step = steps; step < steps + count; step++) {
        const bool is_outer = step->instance == SNELL_NONE;
        if (step->kind == SNELL_STEP_ENTER_BOX && is_outer) {
            parent_owner = job->box_owners[step->box];
        } else if (step->kind == SNELL_STEP_TEST_BOX) {
            const uint32_t owner = is_outer ? parent_owner : job->instance_owners[step->instance];
            if (owner < SEVERAL) {
                charge(job, owner, ray, 1, 0);
            }
            job->shared += owner >= SEVERAL;
            job->total++;
        } else if (step->kind == SNELL_STEP_TEST_PRIMITIVE) {
            charge(job, note_object(job, step), ray, 0, 1);
            job->total++;
        } else if (step->kind == SNELL_STEP_HIT) {
            hit = note_object(job, step);
        }
    }
    if (hit != SNELL_NONE) {
        job->objects[hit].hits++;
    }
}

static int by_falling_cost(const void *first, const void *second) {
    const object_cost *a = first;
    const object_cost *b = second;
    const uint64_t costs[2] = {a->boxes + a->primitives, b->boxes + b->primitives};
    return costs[0] != costs[1] ? (costs[0] < costs[1] ? 1 : -1)
                                : (a->object > b->object) - (a->object < b->object);
}

static json_t *json_ranking(const viewer *app, cost_job *job, size_t ray_count) {
    const size_t objects = job->object_count;
    qsort(job->objects, objects, sizeof *job->objects, by_falling_cost);
    json_t *list = json_array();
    for (size_t i = 0; i < objects && i < MOST_LISTED && job->objects[i].rays > 0; i++) {
        const object_cost *own = &job->objects[i];
        (void)json_array_append_new(
            list,
            json_pack("{sI ss ss sI sI sI sI sI sI}", "id", (json_int_t)own->object, "material",
                      snell_world_material_name(app->options.world, own->material), "name",
                      job->by_material ? ""
                                       : snell_world_object_name(app->options.world, own->object),
                      "boxes", (json_int_t)own->boxes, "primitives", (json_int_t)own->primitives,
                      "rays", (json_int_t)own->rays, "hits", (json_int_t)own->hits, "worstRay",
                      (json_int_t)own->worst_ray, "size", (json_int_t)own->size));
    }
    json_t *costliest = json_array();
    for (size_t ray = 0; ray < ray_count; ray++) {
        (void)json_array_append_new(costliest, json_integer((int32_t)job->costliest[ray]));
    }
    return json_pack("{so sI so sI}", "objects", list, "shared", (json_int_t)job->shared,
                     "costliest", costliest, "total", (json_int_t)job->total);
}

/* False if it took too long. */
static bool charge_rays(cost_job *job, const snell_ray *rays, uint32_t count, snell_step *steps) {
    const snell_scene *scene = snell_stage_scene(job->stage, NULL);
    const double deadline = viewer_seconds() + MOST_SECONDS;
    (void)snell_visit_tree(scene, find_owners, job);
    for (uint32_t ray = 0; ray < count; ray++) {
        size_t length = 0;
        (void)snell_list_steps(scene, &rays[ray], steps, MOST_STEPS, &length, NULL);
        charge_ray(job, ray, steps, length < MOST_STEPS ? length : MOST_STEPS);
        if (viewer_seconds() > deadline) {
            return false;
        }
    }
    return true;
}

static uint32_t *allocate_owners(size_t count) {
    uint32_t *owners = malloc(count * sizeof *owners);
    return owners ? memset(owners, 0xff, count * sizeof *owners) : NULL;
}

void answer_object_costs(exchange *call) {
    const snell_camera camera = get_camera(call);
    uint32_t width = 0;
    uint32_t height = 0;
    get_size(call, &width, &height);
    const uint32_t count = width * height;
    if (count > MOST_SAMPLES) {
        refuse(call, HTTP_BAD_REQUEST, "objects are ranked by at most %d rays", MOST_SAMPLES);
    }
    const bool by_material = get_whole(call, "byMaterial", 0, 1);
    const built_stage *built = get_stage(call);
    if (!built) {
        return;
    }
    const snell_scene_info info = snell_describe(snell_stage_scene(built->stage, NULL));
    const size_t objects =
        by_material ? call->app->world_info.materials : call->app->world_info.objects;
    cost_job job = {built->stage,
                    by_material,
                    objects,
                    calloc(objects + 1, sizeof *job.objects),
                    allocate_owners(8 * info.nodes + 1),
                    allocate_owners(info.instances + (size_t)1),
                    .costliest = allocate_owners(count)};
    snell_ray *rays = malloc(count * sizeof *rays);
    snell_step *steps = malloc(MOST_STEPS * sizeof *steps);
    if (!job.objects || !job.box_owners || !job.instance_owners || !job.costliest || !rays ||
        !steps) {
        reply_json(call, NULL);
    } else if (succeeded(call, snell_camera_rays(built->stage, &camera, width, height, rays))) {
        count_primitives(&job, &info);
        if (charge_rays(&job, rays, count, steps)) {
            reply_json(call, json_ranking(call->app, &job, count));
        } else {
            refuse(call, HTTP_TOO_SLOW, "ranking may take at most %d seconds", MOST_SECONDS);
        }
    }
    free(job.objects);
    free(job.box_owners);
    free(job.instance_owners);
    free(job.costliest);
    free(rays);
    free(steps);
}
