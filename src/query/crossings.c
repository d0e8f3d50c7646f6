/* Counting and listing crossings. */
#include "query/checks.h"
#include "query/sheaves.h"

static bool drain_counts(const snl_sheaf_job *job, const snl_sheaf *sheaf, size_t block) {
    (void)block;
    for (size_t ray = 0; ray < sheaf->length; ray++) {
        ((uint32_t *)job->answers)[sheaf->place[ray]] = (uint32_t)sheaf->count[ray];
    }
    return true;
}

static snell_status count_crossings(const snell_scene *scene, snl_rays rays, void *counts,
                                    size_t count, const snell_query *query) {
    const snl_sheaf_job job = {SNL_COUNT_CROSSINGS, rays, .drain = drain_counts, .answers = counts};
    return snl_run_sheaves(scene, &job, count, query);
}

snell_status snell_count_crossings(const snell_scene *scene, const snell_ray *rays,
                                   uint32_t *counts, size_t count, const snell_query *query) {
    const snell_status status = CHECK_QUERY(scene, rays, counts, count, query);
    return status ? status : count_crossings(scene, (snl_rays){rays, NULL}, counts, count, query);
}

snell_status snell_count_crossings64(const snell_scene *scene, const snell_ray64 *rays,
                                     uint32_t *counts, size_t count, const snell_query *query) {
    const snell_status status = CHECK_QUERY(scene, rays, counts, count, query);
    return status ? status : count_crossings(scene, (snl_rays){NULL, rays}, counts, count, query);
}

typedef struct owned_list {
    snl_memory memory;
    snell_crossing_list list;
    size_t *starts;          /* at first, each ray's count, one place on */
    snell_crossing **blocks; /* the crossings of each block, until they are joined */
} owned_list;

static bool drain_list(const snl_sheaf_job *job, const snl_sheaf *sheaf, size_t block) {
    owned_list *own = job->answers;
    const snl_array *sorted = &sheaf->ledger->sorted;
    snell_crossing *crossings = own->blocks[block] =
        snl_allocate(&own->memory, sorted->count, sizeof *crossings);
    for (size_t i = 0; crossings && i < sorted->count; i++) {
        const snl_record *record = (const snl_record *)sorted->elements + i;
        const snell_id name =
            public_id(sheaf->errand->scene, (uint32_t)(record->rank >> 32), (uint32_t)record->rank);
        crossings[i] = (snell_crossing){record->t,     record->u,     record->v,   name.primitive,
                                        name.geometry, name.instance, record->side};
    }
    for (size_t ray = 0; ray < sheaf->length; ray++) {
        own->starts[sheaf->place[ray] + 1] = (uint32_t)sheaf->count[ray];
    }
    return crossings != NULL;
}

static bool join_blocks(owned_list *own, size_t count, size_t length) {
    size_t *starts = own->starts;
    starts[0] = 0;
    for (size_t ray = 0; ray < count; ray++) {
        starts[ray + 1] += starts[ray];
    }
    snell_crossing *all = snl_allocate(&own->memory, starts[count], sizeof *all);
    for (size_t first = 0; all && first < count; first += length) {
        const size_t end = count - first < length ? count : first + length;
        memcpy(all + starts[first], own->blocks[first / length],
               (starts[end] - starts[first]) * sizeof *all);
    }
    own->list = (snell_crossing_list){all, starts};
    return all != NULL;
}

void snell_crossing_list_destroy(snell_crossing_list *list) {
    if (list) {
        owned_list *own = (owned_list *)(void *)((char *)list - offsetof(owned_list, list));
        snl_release((void *)list->crossings);
        snl_release(own->starts);
        snl_release(own);
    }
}

static snell_status list_crossings(const snell_scene *scene, snl_rays rays,
                                   snell_crossing_list **list, size_t count,
                                   const snell_query *query) {
    if (!list) {
        return check_given(list, "list");
    }
    const size_t length = snl_sheaf_length(scene);
    const size_t block_count = (count + length - 1) / length;
    owned_list *own = snl_allocate_owner(&scene->memory.allocator, 0, sizeof *own);
    if (own) {
        own->starts = snl_allocate(&own->memory, count + 1, sizeof *own->starts);
        own->blocks = snl_allocate_zeros(&own->memory, block_count, sizeof(void *));
        const snl_sheaf_job job = {SNL_LIST_CROSSINGS, rays, .drain = drain_list, .answers = own};
        const bool listed = own->starts && own->blocks &&
                            snl_run_sheaves(scene, &job, count, query) == SNELL_OK &&
                            join_blocks(own, count, length);
        for (size_t block = 0; own->blocks && block < block_count; block++) {
            snl_release(own->blocks[block]);
        }
        snl_release((void *)own->blocks);
        if (listed) {
            *list = &own->list;
            return SNELL_OK;
        }
        snell_crossing_list_destroy(&own->list);
    }
    return SNL_FAIL(SNELL_OUT_OF_MEMORY, "there is no memory to list the crossings of %zu rays",
                    count);
}

snell_status snell_list_crossings(const snell_scene *scene, const snell_ray *rays,
                                  snell_crossing_list **list, size_t count,
                                  const snell_query *query) {
    const snell_status status = CHECK_QUERY(scene, rays, list, count, query);
    return status ? status : list_crossings(scene, (snl_rays){rays, NULL}, list, count, query);
}

snell_status snell_list_crossings64(const snell_scene *scene, const snell_ray64 *rays,
                                    snell_crossing_list **list, size_t count,
                                    const snell_query *query) {
    const snell_status status = CHECK_QUERY(scene, rays, list, count, query);
    return status ? status : list_crossings(scene, (snl_rays){NULL, rays}, list, count, query);
}
