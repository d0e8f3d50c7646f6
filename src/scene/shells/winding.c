/* Builds winding trees a level at a time: down by splitting the items in two, and then up by
 * summing those ranges into nodes. The workers share each level, and the tree does not depend on
 * how many there are. */
#include "scene/shells/clusters.h"

enum {
    /* From this depth on ranges are simply halved, which takes fewer than 32 more levels. */
    HALVING_DEPTH = SNL_WINDING_LEVELS - 32,
    MOST_LEVELS = SNL_WINDING_LEVELS,
    ITEMS_PER_TASK = 4096
};

/* A triangle or a link. Its size is a fourth coordinate, so that a large one is split off early,
 * and does not swell the clusters of small ones. */
typedef struct tree_item {
    double at[4];
    uint32_t index, mask;
} tree_item;

typedef struct item_range {
    uint32_t first, count;
    uint32_t before, halves; /* how many items go to the first half, and its place; 0 in a leaf */
    uint32_t width;          /* how many children it gives to the node that it is within */
    uint32_t node;           /* that it becomes, or SNELL_NONE */
} item_range;

typedef struct tree_build {
    snl_winding_tree *tree;
    size_t count, leaf_size;
    snl_triangle_reader *read;
    const void *context;
    const snl_tree_link *links; /* in place of those two */
    snl_progress *progress;

    tree_item *items;
    snl_array ranges;
    snl_cluster *sums; /* of each node */
    unsigned depth;
    void (*step)(struct tree_build *build, size_t index);
    size_t first, end, per_task; /* of that step */
    bool built;
} tree_build;

static void run_steps(void *context, size_t task, unsigned worker) {
    (void)worker;
    tree_build *build = context;
    const size_t first = build->first + task * build->per_task;
    for (size_t i = first; i < first + build->per_task && i < build->end; i++) {
        build->step(build, i);
    }
}

static bool share_steps(tree_build *build, const snl_workers *workers,
                        void (*step)(tree_build *, size_t), size_t first, size_t end) {
    build->step = step;
    build->first = first;
    build->end = end;
    build->per_task = (end - first) / (16 * (size_t)workers->count) + 1;
    snl_parallel_for(workers, (end - first - 1) / build->per_task + 1, run_steps, build);
    return snl_advance(build->progress, 0);
}

static uint32_t read_scaled(const tree_build *build, size_t index,
                            double numbers[SNL_WINDING_NUMBERS]) {
    const uint32_t mask = build->read(build->context, index, numbers);
    for (int i = 0; i < SNL_WINDING_NUMBERS; i++) {
        numbers[i] *= build->tree->scale;
    }
    return mask;
}

static void read_item(tree_build *build, size_t index) {
    tree_item item = {.index = (uint32_t)index};
    if (build->links) {
        const snl_tree_link *link = &build->links[index];
        const snl_cluster whole = snl_place_cluster(link);
        vec3_to_doubles(whole.center, item.at);
        item.at[3] = whole.radius;
        item.mask = link->mask;
    } else {
        double corners[SNL_WINDING_NUMBERS];
        item.mask = read_scaled(build, index, corners);
        for (int axis = 0; axis < 3; axis++) {
            const double *at = corners + axis;
            const double lower = lesser(lesser(at[0], at[3]), at[6]);
            const double upper = greater(greater(at[0], at[3]), at[6]);
            item.at[axis] = 0.5 * (lower + upper);
            item.at[3] = greater(item.at[3], upper - lower);
        }
    }
    build->items[index] = item;
}

/* Moves the items that have the bit, or else lie before the plane, to the front. */
static uint32_t partition_items(tree_item *items, uint32_t count, uint32_t bit, size_t axis,
                                double plane) {
    uint32_t before = 0;
    for (uint32_t i = 0; i < count; i++) {
        const tree_item moved = items[i];
        const bool goes_first = bit ? moved.mask & bit : items[i].at[axis] < plane;
        items[i] = items[before];
        items[before] = moved;
        before += goes_first;
    }
    return before;
}

/* Masks are told apart first, so that a query sees each leaf whole or not at all. */
static void split_range(tree_build *build, size_t index) {
    item_range *range = (item_range *)build->ranges.elements + index;
    tree_item *items = build->items + range->first;
    double lower[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    double upper[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    uint32_t differing = 0;
    for (const tree_item *item = items; item < items + range->count; item++) {
        for (size_t axis = 0; axis < 4; axis++) {
            lower[axis] = lesser(lower[axis], item->at[axis]);
            upper[axis] = greater(upper[axis], item->at[axis]);
        }
        differing |= item->mask ^ items->mask;
    }
    if (!differing && range->count <= build->leaf_size) {
        return;
    }
    size_t longest = 0;
    for (size_t axis = 1; axis < 4; axis++) {
        longest = upper[axis] - lower[axis] > upper[longest] - lower[longest] ? axis : longest;
    }
    const uint32_t before = build->depth >= HALVING_DEPTH
                                ? 0
                                : partition_items(items, range->count, differing & -differing,
                                                  longest, 0.5 * (lower[longest] + upper[longest]));
    range->before = before == 0 || before == range->count ? range->count / 2 : before;
}

static bool add_halves(tree_build *build, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        const item_range range = ((item_range *)build->ranges.elements)[i];
        if (range.before == 0) {
            continue;
        }
        item_range *added = snl_extend(&build->tree->memory, &build->ranges, 2, sizeof *added);
        if (!added) {
            return false;
        }
        added[0] = (item_range){range.first, .count = range.before};
        added[1] = (item_range){range.first + range.before, .count = range.count - range.before};
        ((item_range *)build->ranges.elements)[i].halves = (uint32_t)build->ranges.count - 2;
    }
    return true;
}

/* Makes as few nodes as can be, from the bottom up (Kundu and Misra 1977), and numbers them from
 * the top down. Returns their count. */
static size_t choose_nodes(item_range *ranges, size_t count) {
    for (size_t i = count; i-- > 0;) {
        item_range *halves = ranges + ranges[i].halves;
        while (ranges[i].before && halves[0].width + halves[1].width > SNL_WINDING_WIDTH) {
            item_range *wider = &halves[halves[1].width > halves[0].width];
            wider->width = 1;
            wider->node = 0;
        }
        ranges[i].width = ranges[i].before ? halves[0].width + halves[1].width : 1;
        ranges[i].node = i == 0 ? 0 : SNELL_NONE;
    }
    uint32_t nodes = 0;
    for (size_t i = 0; i < count; i++) {
        ranges[i].node = ranges[i].node == SNELL_NONE ? SNELL_NONE : nodes++;
    }
    return nodes;
}

/* Writes one lane of a leaf's rows of floats. */
static void round_triangle(const double corners[SNL_WINDING_NUMBERS], vec3 origin, float *rows,
                           size_t count) {
    double numbers[SNL_ROUNDED_NUMBERS] = {0};
    vec3 edges[3];
    double longest = 0;
    for (size_t i = 0; i < 3; i++) {
        const vec3 corner = vec3_from_doubles(corners + 3 * i);
        vec3_to_doubles(vec3_sub(corner, origin), numbers + 3 * i);
        numbers[SNL_EXTENT] = greater(numbers[SNL_EXTENT], vec3_max_norm(vec3_sub(corner, origin)));
        edges[i] = vec3_sub(vec3_from_doubles(corners + 3 * ((i + 1) % 3)), corner);
        longest = greater(longest, vec3_dot(edges[i], edges[i]));
    }
    const vec3 normal = vec3_cross(edges[0], edges[1]);
    vec3_to_doubles(normal, numbers + SNL_NORMAL);
    /* The second term makes the normal's roundings small beside the area, even in a needle. */
    numbers[SNL_AREA] = 0.5 * vec3_length(normal) + 0x1p-26 * longest + 0x1p-70;
    numbers[SNL_WIDTH] = 2 * numbers[SNL_AREA] / sqrt(longest + 0x1p-200);
    for (size_t row = 0; row < SNL_ROUNDED_NUMBERS; row++) {
        rows[row * count] = (float)numbers[row];
    }
}

static snl_cluster write_leaf(const tree_build *build, const item_range *range) {
    const tree_item *items = build->items + range->first;
    double corners[SNL_WINDING_WIDTH][SNL_WINDING_NUMBERS];
    double *rows = build->tree->triangles + SNL_WINDING_NUMBERS * (size_t)range->first;
    float *rounded = build->tree->rounded + SNL_ROUNDED_NUMBERS * (size_t)range->first;
    for (size_t i = 0; i < range->count; i++) {
        (void)read_scaled(build, items[i].index, corners[i]);
        for (size_t row = 0; row < SNL_WINDING_NUMBERS; row++) {
            rows[row * range->count + i] = corners[i][row];
        }
        round_triangle(corners[i], vec3_from_doubles(*corners), rounded + i, range->count);
    }
    snl_cluster sum =
        snl_sum_triangles((const double(*)[SNL_WINDING_NUMBERS])corners, range->count);
    sum.all_masks = sum.any_mask = items->mask;
    return sum;
}

static void gather_children(const tree_build *build, const item_range *range, uint32_t own,
                            snl_cluster *children) {
    snl_winding_node *node = &build->tree->nodes[own];
    const item_range *halves = (const item_range *)build->ranges.elements + range->halves;
    if (range->before && (range->node == own || range->node == SNELL_NONE)) {
        gather_children(build, &halves[0], own, children);
        gather_children(build, &halves[1], own, children);
        return;
    }
    const size_t i = node->count++;
    if (range->before) {
        node->children[i] = range->node;
        children[i] = build->sums[range->node];
        return;
    }
    node->leaves |= 1U << i;
    node->sizes[i] = (uint8_t)range->count;
    node->children[i] = build->links ? build->items[range->first].index : range->first;
    children[i] = build->links ? snl_place_cluster(&build->links[node->children[i]])
                               : write_leaf(build, range);
}

/* The squared distance from a point to the farthest corner of a range's triangles. */
static double farthest_corner(const tree_build *build, const item_range *range, vec3 point) {
    if (range->before) {
        const item_range *halves = (const item_range *)build->ranges.elements + range->halves;
        return greater(farthest_corner(build, &halves[0], point),
                       farthest_corner(build, &halves[1], point));
    }
    const size_t count = range->count;
    const double *rows = build->tree->triangles + SNL_WINDING_NUMBERS * (size_t)range->first;
    double farthest[3] = {0};
    for (const double *own = rows; own < rows + count; own++) {
        for (size_t corner = 0; corner < 3; corner++) {
            const double *at = own + 3 * corner * count;
            const vec3 offset = vec3_sub((vec3){at[0], at[count], at[2 * count]}, point);
            farthest[corner] = greater(farthest[corner], vec3_dot(offset, offset));
        }
    }
    return greater(greater(farthest[0], farthest[1]), farthest[2]);
}

static void fill_node(tree_build *build, size_t index) {
    const item_range *range = (const item_range *)build->ranges.elements + index;
    if (range->node != SNELL_NONE) {
        snl_cluster children[SNL_WINDING_WIDTH];
        snl_winding_node *node = memset(&build->tree->nodes[range->node], 0, sizeof *node);
        gather_children(build, range, range->node, children);
        snl_cluster *sum = &build->sums[range->node];
        *sum = snl_fill_winding_node(node, children);
        if (!build->links) { /* a sphere around the children's would grow at every level */
            sum->radius = sqrt(farthest_corner(build, range, sum->center));
        }
    }
}

static void build_levels(void *context, const snl_workers *workers) {
    tree_build *build = context;
    snl_winding_tree *tree = build->tree;
    size_t starts[MOST_LEVELS + 1] = {0};
    bool built = share_steps(build, workers, read_item, 0, build->count);
    for (; built && starts[build->depth] < build->ranges.count; build->depth++) {
        const size_t first = starts[build->depth];
        const size_t end = starts[build->depth + 1] = build->ranges.count;
        built =
            share_steps(build, workers, split_range, first, end) && add_halves(build, first, end);
    }
    if (built) {
        const size_t count = choose_nodes(build->ranges.elements, build->ranges.count);
        tree->nodes = snl_allocate(&tree->memory, count, sizeof *tree->nodes);
        build->sums = snl_allocate(&tree->memory, count, sizeof *build->sums);
        built = tree->nodes && build->sums;
    }
    for (unsigned level = build->depth; built && level-- > 0;) {
        built = share_steps(build, workers, fill_node, starts[level], starts[level + 1]);
    }
    if (built) {
        tree->whole = build->sums[0];
    }
    build->built = built;
}

/* Returns the tree, or frees it. */
static snl_winding_tree *build_tree(tree_build build, const snl_preparation *preparation) {
    snl_winding_tree *tree = build.tree;
    if (build.count == 0) {
        return tree;
    }
    tree->count = build.count;
    build.progress = preparation->progress;
    build.items = snl_allocate(&tree->memory, build.count, sizeof *build.items);
    item_range *root = snl_extend(&tree->memory, &build.ranges, 1, sizeof *root);
    if (build.items && root && ((tree->triangles && tree->rounded) || tree->links)) {
        *root = (item_range){.count = (uint32_t)build.count};
        const snl_workers workers = preparing_workers(preparation, build.count / ITEMS_PER_TASK);
        snl_run_with_crew(&workers, build_levels, &build);
    }
    snl_release(build.ranges.elements);
    snl_release(build.items);
    snl_release(build.sums);
    if (!build.built) {
        snl_free_winding_tree(tree);
    }
    return build.built ? tree : NULL;
}

static snl_winding_tree *open_tree(const snell_scene *scene) {
    snl_winding_tree *tree = snl_allocate_owner(&scene->memory.allocator, 0, sizeof *tree);
    if (tree) {
        tree->scale = snl_winding_scale(scene);
    }
    return tree;
}

snl_winding_tree *snl_make_winding_tree(const snell_scene *scene, size_t count,
                                        snl_triangle_reader *read, const void *context,
                                        const snl_preparation *preparation) {
    snl_winding_tree *tree = open_tree(scene);
    if (!tree) {
        return NULL;
    }
    /* The last row is read a whole width at a time too. */
    tree->triangles = snl_allocate(&tree->memory, SNL_WINDING_NUMBERS * count + SNL_WINDING_WIDTH,
                                   sizeof(double));
    tree->rounded =
        snl_allocate(&tree->memory, SNL_ROUNDED_NUMBERS * count + SNL_WINDING_WIDTH, sizeof(float));
    if (tree->triangles && tree->rounded) {
        memset(tree->rounded + SNL_ROUNDED_NUMBERS * count, 0, sizeof(snl_winding_row));
        memset(tree->triangles + SNL_WINDING_NUMBERS * count, 0, sizeof(double[SNL_WINDING_WIDTH]));
    }
    return build_tree((tree_build){tree, count, SNL_WINDING_WIDTH, read, .context = context},
                      preparation);
}

snl_winding_tree *snl_join_winding_trees(const snell_scene *scene, snl_tree_getter *tree_of,
                                         const snl_preparation *preparation) {
    snl_winding_tree *tree = open_tree(scene);
    if (!tree) {
        return NULL;
    }
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++) { /* the first only counts */
        const bool needs_room = count && scene->contents.nested;
        tree->placements =
            needs_room ? snl_allocate(&tree->memory, count, sizeof(snl_placement)) : NULL;
        tree->links = count && (tree->placements || !needs_room)
                          ? snl_allocate(&tree->memory, count, sizeof *tree->links)
                          : NULL;
        count = 0;
        for (uint32_t i = 0; i <= scene->contents.flat_instances; i++) {
            const snl_winding_tree *own = tree_of(owner_of(scene, i - 1)); /* from SNELL_NONE on */
            if (own && own->nodes && tree->links) {
                tree->links[count] =
                    snl_link_tree(scene, i - 1, own, needs_room ? &tree->placements[count] : NULL);
            }
            count += own && own->nodes;
        }
    }
    return build_tree((tree_build){tree, count, 1, .links = tree->links}, preparation);
}

void snl_free_winding_tree(snl_winding_tree *tree) {
    if (tree) {
        snl_release(tree->triangles);
        snl_release(tree->rounded);
        snl_release(tree->links);
        snl_release(tree->placements);
        snl_release(tree->nodes);
        snl_release(tree);
    }
}
