/* The winding tree of a scene's triangles as they are wound, whatever their shells. */
#include "base/float_mode.h"
#include "query/points/interior.h"

typedef struct id_list {
    const snell_scene *scene;
    uint32_t *ids;
} id_list;

static uint32_t read_triangle(const void *context, size_t index,
                              double numbers[SNL_WINDING_NUMBERS]) {
    const id_list *list = context;
    snl_shape shape = {0};
    (void)find_shape(list->scene, list->ids[index], &shape);
    memcpy(numbers, shape.numbers, sizeof shape.numbers);
    return list->scene->geometries[find_geometry(list->scene, list->ids[index])].mask;
}

/* Of threads that race, all but the first throw theirs away. */
static bool keep_tree(_Atomic(snl_winding_tree *) *place, snl_winding_tree *tree) {
    const bool made = tree != NULL;
    if (made && !atomic_compare_exchange_strong(place, &(snl_winding_tree *){NULL}, tree)) {
        snl_free_winding_tree(tree);
    }
    return made;
}

static bool make_own_tree(const snell_scene *scene, const snl_preparation *preparation) {
    const snell_scene *same = scene->same_primitives;
    if (same) {
        const bool made = same->own_wound_tree || make_own_tree(same, preparation);
        if (made) {
            ((snell_scene *)scene)->own_wound_tree = same->own_wound_tree;
        }
        return made;
    }
    snl_memory memory = {.allocator = scene->memory.allocator};
    const id_list list = {scene, snl_allocate(&memory, scene->primitive_count, sizeof(uint32_t))};
    size_t count = 0;
    for (uint32_t id = SNL_FIRST_ID; list.ids && id < first_instance_id(scene); id++) {
        const snl_reference leaf = leaf_holding(&scene->leaves, id);
        if (leaf && holds_triangles(&scene->leaves, leaf)) {
            list.ids[count++] = id;
        }
    }
    const bool made = list.ids && keep_tree(&((snell_scene *)scene)->own_wound_tree,
                                            snl_make_winding_tree(scene, count, read_triangle,
                                                                  &list, preparation));
    snl_release(list.ids);
    return made;
}

static const snl_winding_tree *own_tree_of(const snell_scene *owner) {
    return owner->own_wound_tree;
}

SNL_OUT_OF_LINE void make_trees(const snell_scene *scene, const snl_preparation *preparation) {
    for (uint32_t i = 0; i <= scene->contents.flat_instances; i++) {
        const snell_scene *owner = owner_of(scene, i - 1); /* from SNELL_NONE on */
        if (!owner->own_wound_tree && !make_own_tree(owner, preparation)) {
            return;
        }
    }
    (void)keep_tree(&((snell_scene *)scene)->wound_tree,
                    snl_join_winding_trees(scene, own_tree_of, preparation));
}

const snl_winding_tree *snl_make_wound_tree(const snell_scene *scene,
                                            const snl_preparation *preparation) {
    if (!scene->wound_tree) {
        const snl_float_mode mode = snl_enter_standard_floats();
        make_trees(scene, preparation);
        snl_leave_standard_floats(mode);
    }
    return scene->wound_tree;
}
