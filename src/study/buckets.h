/* What a cell of a grid, or a leaf of a two-child tree, holds: any number of primitives, as leaves.
 * A bucket is one leaf's reference, or else the place in the scene's bucket_lists of several,
 * shifted as a node's index is. Each list ends with 0, and the one at place 0 is empty. */
#ifndef SNELL_STUDY_BUCKETS_H
#define SNELL_STUDY_BUCKETS_H

#include "scene/scene.h"

typedef struct bucket_reader {
    snl_reference leaf; /* 0 after the last */
    const snl_reference *rest;
} bucket_reader;

SNL_INLINE bucket_reader open_bucket(const snell_scene *scene, snl_reference bucket) {
    if (bucket & SNL_IS_LEAF) {
        return (bucket_reader){bucket, scene->bucket_lists};
    }
    const snl_reference *list = scene->bucket_lists + (bucket >> SNL_REFERENCE_SHIFT);
    return (bucket_reader){*list, list + 1};
}

SNL_INLINE void read_on(bucket_reader *reader) {
    reader->leaf = *reader->rest++;
}

/* Fills the scene's leaves and lists. Bucket i gets the ids from starts[i] up to starts[i + 1]. */
bool snl_fill_buckets(snell_scene *scene, const snl_build_job *job, const uint32_t *ids,
                      const uint32_t *starts, size_t count, snl_reference *buckets);

#endif
