/* What a packet's groups cost, beside what the stream kernel would spend on them.
 *
 * A tight group follows its beam. A loose one, whose rays diverge or whose beam has cost much, also
 * tests its rays against each box. That shows how many enter, and so whether the packet pays. */
#ifndef SNELL_ACCEL_BVH_TRACE_PACKET_ACCOUNT_H
#define SNELL_ACCEL_BVH_TRACE_PACKET_ACCOUNT_H

#include "accel/bvh/trace/packet_sight.h"

/* All in cycles, roughly. */
typedef struct prices {
    int32_t visit;      /* which the groups at a stop share */
    int32_t group;      /* for each of them */
    int32_t stream_ray; /* for each ray that enters */
    /* The rest of what a visit costs. Handing a group back throws its work away, so this counts
     * only in deciding about later blocks. */
    int32_t overhead;
} prices;

static const prices NODE_PRICES = {120, 0, 22, 60};
static const prices LEAF_PRICES = {150, 70, 45, 600};

enum {
    BOX_TEST_PRICE = 15,
    /* A group that has spent this becomes loose. Shadow rays' beams are more often too wide. */
    TIGHT_BUDGET = 2500,
    TIGHT_OCCLUSION_BUDGET = 1000,
    /* How far a loose group may fall behind the stream. One that began tight has more to lose. */
    LOOSE_ALLOWANCE = 1000,
    TIGHT_ALLOWANCE = 3000,
    /* What a group may lose in all for its packet to count as a success. One that seeks nearest
     * hits and began tight has gained much that is not counted. */
    LOSS_ALLOWANCE = 500,
    TIGHT_LOSS_ALLOWANCE = 2000,
    /* How many of a tight group's rays are taken to enter a box that its beam does. */
    TIGHT_VISITORS = 12
};

typedef struct account {
    vint budgets[GROUP_VECTORS]; /* what each group may still spend while it is tight */
    uint32_t debts[GROUPS];      /* against the stream, since the group was last ahead */
    unsigned began_loose, loose, handed_back;
    int64_t loss; /* of all groups against the stream, beyond their allowances */
    bool unlimited;
} account;

SNL_INLINE void open_account(account *books, const packet *own, unsigned loose, bool unlimited) {
    const bool any_hit = ends_at_a_hit(own->block);
    const int64_t tight = any_hit ? 0 : count_bits(own->members & ~loose);
    books->loss =
        -tight * TIGHT_LOSS_ALLOWANCE - (count_bits(own->members) - tight) * LOSS_ALLOWANCE;
    for (size_t vector = 0; vector < GROUP_VECTORS; vector++) {
        books->budgets[vector] = splat_int(any_hit ? TIGHT_OCCLUSION_BUDGET : TIGHT_BUDGET);
        store_ints(books->debts + vector * LANES, splat_int(0));
    }
    books->began_loose = books->loose = loose;
    books->handed_back = 0;
    books->unlimited = unlimited;
}

SNL_INLINE void charge_tight_groups(account *books, unsigned groups, int32_t charge) {
    for (unsigned vector = 0; vector < GROUP_VECTORS; vector++) {
        vint charged = splat_int(groups >> vector * LANES) >> lane_numbers() & 1;
        books->budgets[vector] -= -charged & charge;
        unsigned spent = mask_bits(less_ints(books->budgets[vector], splat_int(0)));
        books->loose |= spent << vector * LANES;
    }
}

/* Returns whether the group has now fallen too far behind. */
SNL_INLINE bool charge_loose_group(account *books, unsigned group, int32_t charge) {
    int32_t debt = (int32_t)books->debts[group] + charge;
    books->debts[group] = (uint32_t)(debt > 0 ? debt : 0);
    return debt > (books->began_loose >> group & 1 ? LOOSE_ALLOWANCE : TIGHT_ALLOWANCE);
}

SNL_INLINE void hand_back(packet *own, account *books, unsigned groups) {
    books->handed_back |= groups;
    while (SNL_RARELY(groups)) {
        retire_group(own, take_bit(&groups));
    }
}

/* Charges the groups whose beams reach a box, and returns those that go in. */
SNL_INLINE visitors admit_groups(packet *own, account *books, child_box box, unsigned groups,
                                 prices price) {
    const int32_t share = price.visit / (int32_t)count_bits(groups) + price.group;
    unsigned loose = groups & books->loose;
    charge_tight_groups(books, groups ^ loose, share);
    visitors admitted = {groups, count_bits(groups ^ loose) * TIGHT_VISITORS};
    if (!loose) {
        return admitted;
    }
    prepare_slabs(own->block, loose);
    const int32_t overhead = price.overhead / (int32_t)count_bits(groups);
    unsigned too_dear = 0;
    do {
        unsigned group = take_bit(&loose);
        unsigned entering = 0;
        for (size_t i = 0; i < GROUP_RAYS; i += LANES) {
            entering += count_bits(rays_entering(own->block, first_of_group(group) + i, box));
        }
        int32_t charge =
            BOX_TEST_PRICE + (entering ? share : 0) - price.stream_ray * (int32_t)entering;
        too_dear |= (unsigned)charge_loose_group(books, group, charge) << group;
        books->loss += charge + (entering ? overhead : 0);
        admitted.groups ^= (unsigned)(entering == 0) << group;
        admitted.rays += entering;
    } while (loose);
    too_dear = books->unlimited ? 0 : too_dear;
    hand_back(own, books, too_dear);
    admitted.groups &= ~too_dear;
    return admitted;
}

#endif
