/* The eight-wide hierarchy for a ray that floats cannot stand for. Few need it, so it is plain. */
#include "accel/bvh/bvh.h"
#include "accel/track.h"

void snl_log_children(const snl_search *search, const snl_node *node, uint32_t depth) {
    for (unsigned child = 0; child < SNL_BRANCHES; child++) {
        if (node->children[child]) {
            snl_log_box(search, SNELL_STEP_TEST_BOX, child_bounds(node, child), depth,
                        node->children[child] & SNL_IS_LEAF);
        }
    }
}

static void walk_node(snl_search *search, track *own, const snl_node *node, uint32_t depth) {
    const unsigned signs = own->backward[0] | own->backward[1] << 1 | own->backward[2] << 2;
    if (search->log) {
        snl_log_children(search, node, depth);
    }
    for (int place = SNL_BRANCHES - 1; place >= 0 && !is_over(search); place--) {
        const unsigned child = node->order[place] >> (3 * signs) & 7;
        const snl_reference reference = node->children[child];
        const stretch within = pass_through(own, child_bounds(node, child));
        if (!reference || !(within.entry <= within.exit)) {
            continue;
        }
        if (search->log) {
            snl_log_box(search, SNELL_STEP_ENTER_BOX, child_bounds(node, child), depth,
                        reference & SNL_IS_LEAF);
        }
        if (!(reference & SNL_IS_LEAF)) {
            walk_node(search, own, node_at(search->scene->nodes, reference), depth + 1);
            continue;
        }
        examine_whole_leaf(search, reference);
        shorten_track(own, search);
    }
}

void snl_walk_bvh_in_doubles(snl_search *search) {
    track own = make_track(search);
    walk_node(search, &own, node_at(search->scene->nodes, SNL_ROOT), 1);
}

snl_best snl_search_in_doubles(const snell_scene *scene, const snell_ray *ray, bool any_hit,
                               snl_tally *tally) {
    const snl_errand errand = {scene, any_hit ? SNL_ANY_HIT : SNL_NEAREST_HIT, .rounds = true};
    snl_sheaf sheaf;
    start_sheaf(&sheaf, &errand, (snl_rays){0});
    const snell_ray64 wide = widen_ray(ray);
    put_ray(&sheaf, 0, &wide, 0);
    walk_ray(&sheaf, 0, tally, NULL);
    return (snl_best){{(float)sheaf.t[0], sheaf.u[0], sheaf.v[0]}, sheaf.id[0]};
}
