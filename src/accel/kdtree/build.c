/* The kd-tree's surface-area heuristic. Planes are tried at the sides of items, on all three axes
 * at once. Among many items, a sample gives the planes and another the counts. */
#include "accel/clip.h"
#include "accel/kdtree/kdtree.h"

enum { MOST_COUNTED = 2048, DEPTH = 64 };

/* The time to visit a leaf that is not empty, and for each primitive in it, where a node takes 1.
 */
typedef struct leaf_prices {
    float visit, primitive;
} leaf_prices;

/* Primitives are tested eight at a time. Whoever sets a leaf size wants the textbook's tree. */
static const leaf_prices VECTOR_PRICES = {2.5F, 0.4F};
static const leaf_prices TEXTBOOK_PRICES = {0, 4};

typedef struct contest {
    const snl_branch *whole;
    leaf_prices prices;
    snl_bounds counted[MOST_COUNTED];
    uint32_t counted_count;
    float scale;
    /* By axis, the best so far. */
    quad costs, planes;
    int_quad flat_goes_up;
} contest;

/* An item goes to each side that it reaches into. One that lies in the plane goes to just one. */
SNL_INLINE int_quad goes_down(snl_bounds box, quad planes, bool flat_goes_up) {
    return flat_goes_up ? box.lower < planes : (box.lower < planes) | (box.upper <= planes);
}

SNL_INLINE int_quad goes_up(snl_bounds box, quad planes, bool flat_goes_up) {
    return flat_goes_up ? (box.upper > planes) | (box.lower >= planes) : box.upper > planes;
}

SNL_INLINE quad price_side(const contest *own, quad length, int_quad counted) {
    const quad extent = extent_of(own->whole->cell) * own->scale;
    const quad next = quad_yzx(extent);
    const quad last = quad_yzx(next);
    const float each = own->prices.primitive * (float)own->whole->count / (float)own->counted_count;
    const quad leaf = __builtin_convertvector(counted, quad) * each +
                      quad_select(counted > 0, quad_splat(own->prices.visit), quad_splat(0));
    return (next * last + (next + last) * (length * own->scale)) * leaf;
}

SNL_INLINE void try_planes(contest *own, quad planes, bool flat_goes_up) {
    planes[3] = 0;
    int_quad down = {0};
    int_quad up = {0};
    for (uint32_t i = 0; i < own->counted_count; i++) {
        down -= goes_down(own->counted[i], planes, flat_goes_up);
        up -= goes_up(own->counted[i], planes, flat_goes_up);
    }
    const snl_bounds cell = own->whole->cell;
    const quad costs =
        price_side(own, planes - cell.lower, down) + price_side(own, cell.upper - planes, up);
    const int_quad better = costs < own->costs;
    own->costs = quad_select(better, costs, own->costs);
    own->planes = quad_select(better, planes, own->planes);
    own->flat_goes_up = flat_goes_up ? own->flat_goes_up | better : own->flat_goes_up & ~better;
}

static void try_sides_of(contest *own, snl_bounds box) {
    try_planes(own, box.lower, true);
    try_planes(own, box.upper, false);
}

/* Spread evenly, but not in step with a regular mesh. */
SNL_INLINE const snl_item *sample_item(const snl_branch *whole, uint32_t index, uint32_t samples) {
    const uint64_t wander =
        samples < whole->count ? (uint32_t)(index * 0x9e3779b9) * (uint64_t)whole->count >> 32 : 0;
    return &whole->items[((uint64_t)index * whole->count + wander) / samples];
}

/* Beside the sample, the sides of all the items together cut off empty space, and those of the
 * largest are often walls. */
static void hold_contest(contest *own) {
    const snl_branch *whole = own->whole;
    const uint32_t most_counted =
        48 + whole->count / 8 < MOST_COUNTED ? 48 + whole->count / 8 : MOST_COUNTED;
    own->counted_count = whole->count < most_counted ? whole->count : most_counted;
    for (uint32_t i = 0; i < own->counted_count; i++) {
        own->counted[i] = item_bounds(sample_item(whole, i, own->counted_count));
    }
    snl_bounds all = empty_bounds();
    snl_bounds largest = item_bounds(whole->items);
    float largest_area = 0;
    for (const snl_item *item = whole->items; item < whole->items + whole->count; item++) {
        const float area = half_area(item_bounds(item), own->scale);
        all = unite(all, item_bounds(item));
        if (area > largest_area) {
            largest_area = area;
            largest = item_bounds(item);
        }
    }
    try_sides_of(own, all);
    try_sides_of(own, largest);
    const uint32_t most_tried = whole->count > MOST_COUNTED ? 48 : 12;
    const uint32_t tried = whole->count < most_tried ? whole->count : most_tried;
    for (uint32_t i = 0; i < tried; i++) {
        try_sides_of(own, own->counted[i * own->counted_count / tried]);
    }
}

static bool choose_plane(const snell_build_options *options, const snl_branch *whole,
                         snl_split *split) {
    contest own;
    own.whole = whole;
    own.prices = options->leaf_size ? TEXTBOOK_PRICES : VECTOR_PRICES;
    own.scale = unit_scale_of(whole->cell);
    own.costs = quad_splat(INFINITY);
    own.planes = quad_splat(0);
    own.flat_goes_up = (int_quad){0};
    hold_contest(&own);
    const size_t axis = quad_largest_axis(-own.costs);
    const float area = half_area(whole->cell, own.scale);
    if (!(area + own.costs[axis] <
          area * (own.prices.visit + own.prices.primitive * (float)whole->count) * 0.9999F)) {
        return false;
    }
    const bool flat_goes_up = own.flat_goes_up[axis];
    int_quad down = {0};
    int_quad up = {0};
    for (const snl_item *item = whole->items; item < whole->items + whole->count; item++) {
        down -= goes_down(item_bounds(item), own.planes, flat_goes_up);
        up -= goes_up(item_bounds(item), own.planes, flat_goes_up);
    }
    *split = (snl_split){{(uint32_t)axis, .plane = own.planes[axis]},
                         {(uint32_t)down[axis], (uint32_t)up[axis]},
                         flat_goes_up};
    return (size_t)split->counts[0] + split->counts[1] <= whole->budget;
}

static void divide(const snl_source *source, const snl_branch *whole, const snl_split *split,
                   snl_branch sides[2]) {
    const uint32_t axis = split->fork.axis;
    const quad planes = quad_splat(split->fork.plane);
    snl_item *next[2] = {sides[0].items, sides[1].items};
    for (const snl_item *item = whole->items; item < whole->items + whole->count; item++) {
        const bool down = goes_down(item_bounds(item), planes, split->flat_items_go_up)[axis];
        const bool up = goes_up(item_bounds(item), planes, split->flat_items_go_up)[axis];
        if (down != up) {
            *next[up]++ = *item;
            continue;
        }
        quad vertices[3];
        read_vertices(item, source, vertices);
        const cuttable shape = make_cuttable(item, vertices, axis);
        hull parts[2];
        cut_shape(&shape, hull_of_item(item), split->fork.plane, parts);
        for (int side = 0; side < 2; side++) {
            *next[side]++ = make_item(bounds_of_hull(parts[side]), item_id(item), item_kind(item));
        }
    }
    for (int side = 0; side < 2; side++) {
        sides[side].cell = side_of_cell(whole->cell, axis, split->fork.plane, side);
    }
}

typedef struct planting {
    const snl_fork *next_fork;
    snl_treelet *treelets; /* NULL while they are only counted */
    uint32_t count, levels;
    float end_of_x;
} planting;

static snl_reference plant_treelet(planting *job);

/* Gives the next subtree the cells below one of a treelet's planes. */
static void plant_below(planting *job, snl_treelet *treelet, unsigned plane, unsigned level) {
    const snl_fork fork = *job->next_fork;
    if (fork.axis != SNL_NO_AXIS && level < job->levels) {
        job->next_fork++;
        treelet->planes[plane] = fork.plane;
        treelet->axes ^= (uint16_t)((fork.axis ^ SNL_NO_AXIS) << 2 * plane);
        treelet->on_y |= (uint8_t)((fork.axis == 1) << plane);
        treelet->on_z |= (uint8_t)((fork.axis == 2) << plane);
        plant_below(job, treelet, 2 * plane + 1, level + 1);
        plant_below(job, treelet, 2 * plane + 2, level + 1);
        return;
    }
    job->next_fork += fork.axis == SNL_NO_AXIS;
    treelet->cells[((plane + 1) << (SNL_KD_LEVELS - level)) - SNL_KD_CELLS] =
        fork.axis == SNL_NO_AXIS ? fork.bucket : plant_treelet(job);
}

static snl_reference plant_treelet(planting *job) {
    const uint32_t index = job->count++;
    snl_treelet made = {.axes = 0xffff};
    for (int plane = 0; plane < SNL_KD_CELLS - 1; plane++) {
        made.planes[plane] = job->end_of_x;
    }
    plant_below(job, &made, 0, 0);
    if (job->treelets) {
        job->treelets[index] = made;
    }
    return index << SNL_REFERENCE_SHIFT | SNL_IS_TREELET;
}

bool snl_build_kd_tree(snell_scene *scene, const snl_job *job) {
    snl_fork *forks =
        snl_build_forks(scene, job, &(snl_split_rule){choose_plane, divide, 0, DEPTH});
    const uint32_t levels = scene->options.branches == 2 ? 1 : SNL_KD_LEVELS;
    planting counting = {forks, NULL, 0, levels, 0};
    if (forks) {
        plant_treelet(&counting);
        scene->treelets = counting.count < SNL_MOST_SLOTS
                              ? snl_allocate(job->memory, counting.count, sizeof(snl_treelet))
                              : NULL;
    }
    if (scene->treelets) {
        plant_treelet(&(planting){forks, scene->treelets, 0, levels, scene->bounds.upper[0]});
    }
    snl_release(forks);
    return scene->treelets != NULL;
}
