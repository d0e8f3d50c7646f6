/* The boxes on one level of the model's tree, as far as the camera may see them. */
#include "steps.h"

#include <math.h>
#include <stdlib.h>

/* Instances can multiply a tree into billions of boxes, so the visit ends after MOST_VISITS. */
enum { MOST_BOXES = 3000, MOST_VISITS = 4000000, DEEPEST = 200 };

typedef struct level_job {
    step_source source;
    uint32_t level;
    double eye[3], forward[3], half_angle; /* a cone around all that the camera sees */
    size_t visits, found;
    bool has_deeper;
    size_t stride, kept; /* one box in `stride` is kept, and it doubles whenever the room is full */
    snell_step boxes[MOST_BOXES];
} level_job;

static double norm(const double vector[3]) {
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

/* Whether a ball around the box touches the camera's cone. */
static bool may_be_seen(const level_job *job, const snell_step *box) {
    double matrix[12];
    find_world_matrix(&job->source, box->instance, matrix);
    double offset[3];
    double reach[3] = {0};
    double ahead = 0;
    for (int row = 0; row < 3; row++) {
        offset[row] = matrix[4 * row + 3] - job->eye[row];
        for (int axis = 0; axis < 3; axis++) {
            offset[row] += matrix[4 * row + axis] * (box->lower[axis] + box->upper[axis]) / 2;
            reach[row] += fabs(matrix[4 * row + axis]) * (box->upper[axis] - box->lower[axis]) / 2;
        }
        ahead += offset[row] * job->forward[row];
    }
    const double distance = norm(offset);
    const double radius = norm(reach);
    return distance <= radius ||
           acos(fmax(-1, fmin(1, ahead / distance))) <= job->half_angle + asin(radius / distance);
}

static void keep_box(level_job *job, const snell_step *box) {
    if (job->found++ % job->stride != 0) {
        return;
    }
    if (job->kept == MOST_BOXES) {
        job->kept /= 2;
        job->stride *= 2;
        for (size_t i = 0; i < job->kept; i++) {
            job->boxes[i] = job->boxes[2 * i];
        }
    }
    job->boxes[job->kept++] = *box;
}

static bool visit_box(void *context, const snell_step *step) {
    level_job *job = context;
    if (++job->visits > MOST_VISITS || step->kind != SNELL_STEP_ENTER_BOX ||
        !may_be_seen(job, step)) {
        return false;
    }
    if (step->depth == job->level) {
        keep_box(job, step);
    }
    job->has_deeper |= step->depth > job->level;
    return step->depth < job->level || !job->has_deeper;
}

static void aim_cone(level_job *job, const snell_camera *camera, double aspect) {
    double forward[3];
    for (int axis = 0; axis < 3; axis++) {
        forward[axis] = camera->at[axis] - camera->eye[axis];
    }
    for (int axis = 0; axis < 3; axis++) {
        job->eye[axis] = camera->eye[axis];
        job->forward[axis] = forward[axis] / norm(forward);
    }
    job->half_angle = atan(tan(camera->fov * TURN / 720) * hypot(1, aspect));
}

void answer_level(exchange *call) {
    const snell_camera camera = get_camera(call);
    uint32_t width = 0;
    uint32_t height = 0;
    get_size(call, &width, &height);
    const uint32_t level = get_whole(call, "level", 1, DEEPEST);
    const built_stage *built = get_stage(call);
    level_job *job = built ? calloc(1, sizeof *job) : NULL;
    if (!job) {
        reply_json(call, NULL);
        return;
    }
    job->source = (step_source){snell_stage_scene(built->stage, NULL), .stage = built->stage};
    job->level = level;
    job->stride = 1;
    aim_cone(job, &camera, (double)width / height);
    (void)snell_visit_tree(job->source.scene, visit_box, job);
    json_t *boxes = json_array();
    json_t *matrices = json_object();
    for (size_t i = 0; i < job->kept; i++) {
        (void)json_array_append_new(boxes, json_place(&job->boxes[i]));
        add_matrix(matrices, &job->source, job->boxes[i].instance);
    }
    reply_json(call, json_pack("{so so sI sb sb}", "boxes", boxes, "matrices", matrices, "count",
                               (json_int_t)job->found, "hasMore", job->visits > MOST_VISITS,
                               "hasDeeper", job->has_deeper));
    free(job);
}
