#include "accel/bvh/build/site.h"

#include "base/platform.h"

#include <stdlib.h>

/* A block of this many fills one huge page. */
enum { LARGEST_BLOCK = (2 << 20) / sizeof(snl_draft) + 1 };

bool snl_open_site(snl_site *site, size_t room) {
    site->arenas = snl_allocate_aligned(site->workers->count, sizeof *site->arenas);
    if (!site->arenas) {
        return false;
    }
    memset(site->arenas, 0, site->workers->count * sizeof *site->arenas);
    site->block_size = room / site->workers->count / 4 + 16;
    site->block_size = site->block_size < LARGEST_BLOCK ? site->block_size : LARGEST_BLOCK;
    site->buffers[0] = snl_allocate_aligned(room, sizeof(snl_item));
    site->buffers[1] = snl_allocate_aligned(room, sizeof(snl_item));
    site->ids = snl_allocate_aligned(room, sizeof *site->ids);
    return site->buffers[0] && site->buffers[1] && site->ids;
}

void snl_free_buffers(snl_site *site) {
    for (int i = 0; i < 2; i++) {
        snl_free_aligned(site->buffers[i]);
        site->buffers[i] = NULL;
    }
}

void snl_close_site(snl_site *site) {
    for (unsigned worker = 0; site->arenas && worker < site->workers->count; worker++) {
        for (snl_draft *block = site->arenas[worker].block; block;) {
            snl_draft *earlier = block->children;
            snl_free_aligned(block);
            block = earlier;
        }
    }
    snl_free_buffers(site);
    snl_free_aligned(site->arenas);
    snl_free_aligned(site->ids);
    free(site->subtrees);
}

bool snl_grow_arena(snl_site *site, snl_arena *arena) {
    snl_draft *block = snl_allocate_aligned(site->block_size, sizeof *block);
    if (!block) {
        site->out_of_memory = true;
        return false;
    }
    block->children = arena->block;
    *arena = (snl_arena){block, 1};
    return true;
}

snl_costs snl_defer(snl_site *site, const snl_range *range, snl_draft *draft) {
    snl_costs costs = draft_nothing(draft);
    if (site->subtree_count == site->subtree_room) {
        size_t room = 2 * site->subtree_room + 16;
        snl_subtree *grown = realloc(site->subtrees, room * sizeof *grown);
        if (!grown) {
            site->out_of_memory = true;
            return costs;
        }
        site->subtrees = grown;
        site->subtree_room = room;
    }
    draft->first = (uint32_t)site->subtree_count;
    site->subtrees[site->subtree_count++].range = *range;
    return costs;
}

typedef struct subtree_job {
    snl_site *site;
    snl_drafter *drafter;
} subtree_job;

/* The loop passes over the subtrees twice and takes the large ones first, so that no worker is left
 * with a large one at the end. */
static void draft_subtree(void *context, size_t index, unsigned worker) {
    const subtree_job *job = context;
    snl_site *site = job->site;
    snl_subtree *subtree = &site->subtrees[index % site->subtree_count];
    snl_range range = subtree->range;
    if ((range.count > site->largest_subtree / 2) == (index < site->subtree_count)) {
        subtree->costs = job->drafter(site, &site->arenas[worker], &range, &subtree->root);
    }
}

static snl_costs finish_top(const snl_site *site, snl_draft *draft) {
    if (draft->becomes == DRAFT_DEFERRED) {
        const snl_subtree *subtree = &site->subtrees[draft->first];
        *draft = subtree->root;
        return subtree->costs;
    }
    snl_costs left = finish_top(site, &draft->children[0]);
    snl_costs right = finish_top(site, &draft->children[1]);
    return join_children(draft, &left, &right, site->pricing);
}

void snl_draft_subtrees(snl_site *site, snl_drafter *drafter, snl_draft *root) {
    if (!site->out_of_memory) {
        snl_parallel_for(site->workers, 2 * site->subtree_count, draft_subtree,
                         &(subtree_job){site, drafter});
    }
    if (!site->out_of_memory) {
        finish_top(site, root);
    }
}
