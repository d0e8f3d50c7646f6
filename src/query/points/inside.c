#include "query/points/inside.h"

#include "query/checks.h"

/* These are errors of one cluster, in steradians. A packet and a lone point start from the first
 * two, and the third gives winding numbers their stated accuracy. */
#define PACKET_TOLERANCE 0.15F
#define FIRST_TOLERANCE 0.5
#define NUMBER_TOLERANCE 0.005

snell_status snl_check_point_rules(const snell_query *query) {
    if (query && (query->flags & ~SNELL_ON_CPU || query->filter || query->costs || query->after)) {
        return SNL_FAIL(
            SNELL_UNSUPPORTED,
            "culling, a filter, costs and `after` are for rays; points take masks and `skip`");
    }
    return SNELL_OK;
}

snell_status snl_check_inside_rule(const snell_scene *scene, snell_inside_rule rule) {
    if ((unsigned)rule > SNELL_EVEN_ODD) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "%d is no snell_inside_rule", (int)rule);
    }
    if (scene->contents.any_user_shapes) {
        return refuse_user_shapes();
    }
    if (scene->contents.open_shape) {
        return SNL_FAIL(
            SNELL_UNSUPPORTED,
            "an open %s has no inside; only closed shapes do, such as a cone with SNELL_CONE_CAPS",
            scene->contents.open_shape);
    }
    return rule == SNELL_NON_ZERO || rule == SNELL_EVEN_ODD ? SNELL_OK
                                                            : snl_check_flat_instances(scene);
}

bool snl_prepare_inside_test(const snell_scene *scene, snell_inside_rule rule,
                             const snl_preparation *preparation, snl_inside_test *test) {
    *test = (snl_inside_test){scene, rule,
                              .mode = rule == SNELL_EVEN_ODD ? SNL_COUNT_AROUND : SNL_SUM_AROUND};
    if (rule == SNELL_WINDING_NUMBER) {
        test->mode = SNL_SOLIDS_AROUND;
        test->tree = snl_make_wound_tree(scene, preparation);
        return test->tree != NULL;
    }
    if (rule != SNELL_AUTOMATIC) {
        return true;
    }
    if (!snl_make_interior(scene, preparation)) {
        return false;
    }
    const snl_interior *interior = scene->interior;
    const bool is_plain = !has_rules(preparation->query);
    if (!is_plain || interior->open_tree->nodes) {
        test->tree = interior->open_tree;
    }
    if (is_plain && interior->report.closed_shells == 0 && !scene->contents.any_solids) {
        test->mode = SNL_SOLIDS_AROUND; /* the ray need only find the points on the surface */
    } else if (!is_plain || !interior->follows_non_zero) {
        test->mode = SNL_LIST_AROUND;
    }
    return true;
}

/* ---- Rays ------------------------------------------------------------------------------------ */

typedef struct ray_results {
    const snl_point_batch *points;
    snl_location *locations;
    double *volumes; /* may be NULL */
    double *angles;  /* NULL, or gets what the solids around each point add to its solid angle */
} ray_results;

static bool read_rays(const snl_ray_query *query, const snl_batch *batch, size_t index) {
    (void)index;
    const ray_results *own = query->context;
    const int32_t *counts = batch->answers;
    snl_array enclosures = {0};
    bool listed = true;
    for (size_t ray = 0, next = 0; listed && ray < batch->count; ray++) {
        const size_t i = place_of_ray(batch, ray);
        /* A search that ended on the surface may not have met every solid. */
        const bool touches = counts[ray] == SNL_ON_SURFACE;
        const int32_t count = touches ? 0 : counts[ray];
        bool inside = locate_by_count(batch->mode, count) == SNL_INSIDE;
        if (batch->mode == SNL_LIST_AROUND) {
            listed = snl_list_enclosures(batch, ray, &next, &enclosures);
            inside =
                listed && !touches && point_in_range(own->points->points[i]) &&
                (snl_is_in_closed_shell(batch->scene, &enclosures,
                                        own->volumes ? &own->volumes[i] : NULL) ||
                 snl_lies_in_skipped_hole(batch->scene, own->points->points[i], batch->rules, i));
        }
        own->locations[i] = touches ? SNL_TOUCHING : inside ? SNL_INSIDE : SNL_OUTSIDE;
        if (own->angles) {
            own->angles[i] = count * SNL_FULL_ANGLE;
        }
    }
    snl_release(enclosures.elements);
    return listed;
}

static bool trace_rays(const snell_scene *scene, snl_mode mode, ray_results results) {
    const snl_point_batch *batch = results.points;
    const snl_ray_query rays = {mode, .points = *batch->points, .handler = read_rays,
                                .context = &results};
    return snl_run_ray_query(scene, &rays, batch->count,
                             batch->rules ? batch->rules : &(snell_query){.threads = 1}) ==
           SNELL_OK;
}

bool snl_locate_by_rays(const snl_inside_test *test, const snl_point_batch *batch,
                        snl_location *locations) {
    return trace_rays(test->scene, test->mode, (ray_results){batch, .locations = locations});
}

/* ---- Winding numbers ------------------------------------------------------------------------- */

/* The sums of one batch. */
typedef struct winding_job {
    const snl_inside_test *test;
    const snl_point_batch *batch;
    snl_memory memory;
    snl_array trees;           /* of snl_tree_link */
    snl_placement *placements; /* NULL, or for each split instance of a scene that nests them */
    snl_winding_sum sum;
} winding_job;

static bool add_tree(winding_job *job, snl_tree_link link) {
    snl_tree_link *added = snl_extend(&job->memory, &job->trees, 1, sizeof *added);
    if (added) {
        *added = link;
    }
    return added != NULL;
}

/* Lists the test's tree, and what the point's mask leaves of closed shells. */
static bool list_trees(winding_job *job, size_t place) {
    const snell_scene *scene = job->test->scene;
    const snell_query *rules = job->batch->rules;
    const snl_winding_tree *tree = job->test->tree;
    job->trees.count = 0;
    bool listed = !tree->nodes ||
                  add_tree(job, tree->count == 1 ? *tree->links
                                                 : snl_link_tree(scene, SNELL_NONE, tree, NULL));
    const bool splits = job->test->rule == SNELL_AUTOMATIC && has_mask(rules);
    if (splits && scene->contents.nested && !job->placements) {
        job->placements = snl_allocate(&job->memory, scene->interior->split_instances.count,
                                       sizeof(snl_placement));
        listed &= job->placements != NULL;
    }
    for (size_t i = 0; splits && i < scene->interior->split_instances.count; i++) {
        const uint32_t instance = ((const uint32_t *)scene->interior->split_instances.elements)[i];
        const snl_shells *shells = shells_of(scene, instance);
        for (size_t j = 0; listed && j < shells->split.count; j++) {
            const snl_shell *shell = &shells->closed[((const uint32_t *)shells->split.elements)[j]];
            listed = snl_sees_whole_tree(shell->tree, mask_within(scene, instance, rules, place)) ||
                     add_tree(job, snl_link_tree(scene, instance, shell->tree,
                                                 job->placements ? &job->placements[i] : NULL));
        }
    }
    job->sum.trees = job->trees.elements;
    job->sum.tree_count = job->trees.count;
    job->sum.mask = mask_within(scene, SNELL_NONE, rules, place);
    return listed;
}

static double skipped_angle(const winding_job *job, size_t place) {
    const snell_scene *scene = job->test->scene;
    snl_skipped_triangle skipped;
    if (!snl_find_skipped(scene, job->batch->rules, place, &skipped)) {
        return 0;
    }
    snl_winding_tree tree;
    snl_placement room;
    const snl_tree_link link = snl_link_skipped(job->test, &skipped, &tree, &room);
    return snl_weight_of_skipped(job->test, &skipped) *
           scene->kernels->find_solid_angle(&link, skipped.shape.numbers,
                                            job->batch->points[place]);
}

const snl_winding_tree *snl_tree_for_packets(const snl_inside_test *test,
                                             const snell_query *rules) {
    const snl_winding_tree *tree = test->tree;
    const bool counts_solids =
        test->rule == SNELL_WINDING_NUMBER && test->scene->contents.any_solids;
    return rules || counts_solids || tree->count != 1 || tree->links->placed ? NULL
                                                                             : tree->links->tree;
}

_Static_assert((int)SNL_BATCH_POINTS <= (int)SNL_WINDING_POINTS, "a packet holds a batch");

/* Decides what packets can of the points at `places`, and returns how many are left there. Angles
 * are far nearer than their bounds, so each pass shows the tolerance that the next one needs. */
SNL_OUT_OF_LINE size_t decide_in_packets(const snl_inside_test *test, const snl_point_batch *batch,
                                         uint16_t *places, size_t count, snl_location *locations) {
    enum { MOST_PASSES = 4 };
    const snl_winding_tree *tree = snl_tree_for_packets(test, batch->rules);
    snl_winding_packet packet;
    packet.tolerance = PACKET_TOLERANCE;
    for (int pass = 0; pass < MOST_PASSES && count >= SNL_FEWEST_WINDING_POINTS; pass++) {
        for (packet.count = 0; packet.count < count; packet.count++) {
            memcpy(packet.points[packet.count], batch->points[places[packet.count]],
                   sizeof *packet.points);
        }
        test->scene->kernels->sum_winding_packet(tree, &packet);
        double shares = 0;
        double bounded = 0;
        count = 0;
        for (size_t i = 0; i < packet.count; i++) {
            const snl_location found = snl_locate_angle(test, packet.angles[i], packet.errors[i]);
            if (found != SNL_TOUCHING) {
                locations[places[i]] = found;
                continue;
            }
            places[count++] = places[i];
            if (packet.errors[i] < INFINITY) {
                shares += margin_of_angle(packet.angles[i], test->rule == SNELL_WINDING_NUMBER,
                                          SNL_LEAST_ANGLE) /
                          packet.errors[i];
                bounded++;
            }
        }
        if (bounded == 0) {
            break;
        }
        packet.tolerance *= (float)refinement_for(shares / bounded);
    }
    return count;
}

/* Either decides the points that are outside so far, or gives every point's number. `solids` may be
 * NULL. */
static bool sum_batch(const snl_inside_test *test, const snl_point_batch *batch,
                      const double *solids, snl_location *locations, double *numbers) {
    winding_job job = {test, batch, .memory.allocator = test->scene->memory.allocator};
    snl_winding_sum *sum = &job.sum;
    *sum = (snl_winding_sum){.limit = numbers ? 0 : SNL_LEAST_ANGLE,
                             .tolerance = numbers ? NUMBER_TOLERANCE : FIRST_TOLERANCE,
                             .either_sign = test->rule == SNELL_WINDING_NUMBER,
                             .memory = &job.memory};
    uint16_t places[SNL_BATCH_POINTS];
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        places[count] = (uint16_t)i;
        count += point_in_range(batch->points[i]) && (numbers || locations[i] == SNL_OUTSIDE);
    }
    if (!numbers && snl_tree_for_packets(test, batch->rules)) {
        count = decide_in_packets(test, batch, places, count, locations);
    }
    bool summed = true;
    for (size_t turn = 0; summed && turn < count; turn++) {
        const size_t i = places[turn];
        memcpy(sum->point, batch->points[i], sizeof sum->point);
        sum->angle = (solids ? solids[i] : 0) - (batch->rules ? skipped_angle(&job, i) : 0);
        summed =
            ((sum->trees && sum->mask == mask_within(test->scene, SNELL_NONE, batch->rules, i)) ||
             list_trees(&job, i)) &&
            test->scene->kernels->sum_winding_trees(sum);
        if (numbers) {
            numbers[i] = sum->angle / SNL_FULL_ANGLE;
        } else {
            locations[i] = snl_locate_angle(test, sum->angle, 0);
        }
        if (sum->work > SNL_PROGRESS_STEP) { /* one point at exactly a half sums every triangle */
            sum->work = 0;
            summed = summed && snl_advance(batch->progress, 0);
        }
    }
    snl_release(sum->visits.elements);
    snl_release(job.trees.elements);
    snl_release(job.placements);
    return summed;
}

bool snl_locate_by_winding(const snl_inside_test *test, const snl_point_batch *batch,
                           snl_location *locations) {
    return sum_batch(test, batch, NULL, locations, NULL);
}

bool snl_locate_points(const snl_inside_test *test, const snl_point_batch *batch,
                       snl_location *locations, double *volumes) {
    double solids[SNL_BATCH_POINTS];
    double *angles = test->rule == SNELL_WINDING_NUMBER ? solids : NULL;
    for (size_t i = 0; volumes && i < batch->count; i++) {
        volumes[i] = test->scene->interior->open_volume;
    }
    if (!trace_rays(test->scene, volumes ? SNL_LIST_AROUND : test->mode,
                    (ray_results){batch, locations, volumes, angles})) {
        return false;
    }
    for (size_t i = 0; volumes && i < batch->count; i++) {
        volumes[i] = locations[i] == SNL_TOUCHING ? 0 : volumes[i];
    }
    return !test->tree || sum_batch(test, batch, angles, locations, NULL);
}

bool snl_find_winding_numbers(const snl_inside_test *test, const snl_point_batch *batch,
                              double *numbers) {
    double solids[SNL_BATCH_POINTS] = {0};
    snl_location locations[SNL_BATCH_POINTS];
    if (test->scene->contents.any_solids &&
        !trace_rays(test->scene, test->mode, (ray_results){batch, locations, .angles = solids})) {
        return false;
    }
    memset(numbers, 0, batch->count * sizeof *numbers);
    return sum_batch(test, batch, solids, NULL, numbers);
}
