/* What a packet's groups cost, beside what the stream would spend on them.
 *
 * A tight group follows its frustum. A loose one, whose rays diverge or whose frustum has cost
 * much, also tests its rays against each box. That shows how many enter, and so whether the packet
 * pays. */
#ifndef SNELL_BVH_TRAVERSE_PACKET_COST_TMPL_H
#define SNELL_BVH_TRAVERSE_PACKET_COST_TMPL_H

#include "bvh/traverse/packet/leaves_tmpl.h"

/* All in cycles, roughly. */
typedef struct prices {
    int32_t visit;      /* which the groups at a stop share */
    int32_t group;      /* for each of them */
    int32_t stream_ray; /* for each ray that enters */
    /* The rest of what a visit costs. Handing a group back throws its work away, so this counts
     * only in deciding about later batches. */
    int32_t overhead;
} prices;

static const prices NODE_PRICES = {120, 0, 22, 60};
static const prices LEAF_PRICES = {150, 70, 45, 600};
static const prices INSTANCE_PRICES = {150, 70, 140, 600};

enum {
    BOX_TEST_PRICE = 15,
    /* A group that has spent this becomes loose. Shadow rays' frusta are more often too wide. */
    TIGHT_BUDGET = 2500,
    TIGHT_OCCLUSION_BUDGET = 1000,
    /* How far a loose group may fall behind the stream. One that began tight has more to lose. */
    LOOSE_ALLOWANCE = 1000,
    TIGHT_ALLOWANCE = 3000,
    /* What a group may lose in all for its packet to count as a success. One that seeks nearest
     * hits and began tight has gained much that is not counted. */
    LOSS_ALLOWANCE = 500,
    TIGHT_LOSS_ALLOWANCE = 2000,
    /* How many of a tight group's rays are taken to enter a box that its frustum does. */
    TIGHT_ENTERING_RAYS = 12
};

typedef struct packet_costs {
    vint budgets[GROUP_VECTORS]; /* what each group may still spend while it is tight */
    uint32_t deficits[GROUPS];   /* against the stream, since the group was last ahead */
    unsigned began_loose, loose, handed_back;
    int64_t loss; /* of all groups against the stream, beyond their allowances */
    bool unlimited;
} packet_costs;

SNL_INLINE void start_costs(packet_costs *costs, const packet *own, unsigned loose,
                            bool unlimited) {
    const bool any_hit = own->state->policy == SNL_END_RAY;
    const int64_t tight = any_hit ? 0 : count_bits(own->members & ~loose);
    costs->loss =
        -tight * TIGHT_LOSS_ALLOWANCE - (count_bits(own->members) - tight) * LOSS_ALLOWANCE;
    for (size_t vector = 0; vector < GROUP_VECTORS; vector++) {
        costs->budgets[vector] = splat_int(any_hit ? TIGHT_OCCLUSION_BUDGET : TIGHT_BUDGET);
        store_ints(costs->deficits + vector * LANES, splat_int(0));
    }
    costs->began_loose = costs->loose = loose;
    costs->handed_back = 0;
    costs->unlimited = unlimited;
}

SNL_INLINE void charge_tight_groups(packet_costs *costs, unsigned groups, int32_t charge) {
    for (unsigned vector = 0; vector < GROUP_VECTORS; vector++) {
        costs->budgets[vector] =
            choose_ints(mask_of_bits(groups >> vector * LANES), costs->budgets[vector] - charge,
                        costs->budgets[vector]);
        unsigned spent = mask_bits(less_ints(costs->budgets[vector], splat_int(0)));
        costs->loose |= spent << vector * LANES;
    }
}

/* Returns whether the group has now fallen too far behind. */
SNL_INLINE bool charge_loose_group(packet_costs *costs, unsigned group, int32_t charge) {
    int32_t deficit = (int32_t)costs->deficits[group] + charge;
    costs->deficits[group] = (uint32_t)(deficit > 0 ? deficit : 0);
    return deficit > (costs->began_loose >> group & 1 ? LOOSE_ALLOWANCE : TIGHT_ALLOWANCE);
}

SNL_INLINE void hand_back(packet *own, packet_costs *costs, unsigned groups) {
    costs->handed_back |= groups;
    while (SNL_RARELY(groups)) {
        retire_group(own, take_bit(&groups));
    }
}

/* Crossings that the filter keeps leaving undecided run along a lattice, and only the stream has
 * the quick tests for that. */
SNL_INLINE void leave_lattice_to_stream(packet *own, packet_costs *costs) {
    const batch_state *state = own->state;
    if (SNL_RARELY(state->policy == SNL_COUNT_HIT && state->undecided > state->count / 2) &&
        !costs->unlimited && !state->batch->needs_every_hit) {
        hand_back(own, costs, own->members);
    }
}

/* By a table of 256 / n, since every visit would wait for a division. */
SNL_INLINE int32_t divide_among(int32_t price, unsigned groups) {
    static const uint16_t shares[GROUPS + 1] = {0,  256, 128, 85, 64, 51, 43, 37, 32,
                                                28, 26,  23,  21, 20, 18, 17, 16};
    return price * shares[count_bits(groups)] >> 8;
}

/* Charges the groups whose frusta reach a box, and returns those that go in. */
SNL_INLINE entering_groups admit_groups(packet *own, packet_costs *costs, child_box box,
                                        unsigned groups, prices price) {
    const int32_t share = divide_among(price.visit, groups) + price.group;
    unsigned loose = groups & costs->loose;
    charge_tight_groups(costs, groups ^ loose, share);
    entering_groups admitted = {groups, count_bits(groups ^ loose) * TIGHT_ENTERING_RAYS};
    if (!loose) {
        return admitted;
    }
    prepare_slabs(own->rays, loose);
    const int32_t overhead = divide_among(price.overhead, groups);
    unsigned too_costly = 0;
    do {
        unsigned group = take_bit(&loose);
        unsigned entering = 0;
        for (size_t i = 0; i < GROUP_RAYS; i += LANES) {
            entering += count_bits(rays_entering(own, first_of_group(group) + i, box));
        }
        int32_t charge =
            BOX_TEST_PRICE + (entering ? share : 0) - price.stream_ray * (int32_t)entering;
        too_costly |= (unsigned)charge_loose_group(costs, group, charge) << group;
        costs->loss += charge + (entering ? overhead : 0);
        admitted.groups ^= (unsigned)(entering == 0) << group;
        admitted.rays += entering;
    } while (loose);
    too_costly = costs->unlimited ? 0 : too_costly;
    hand_back(own, costs, too_costly);
    admitted.groups &= ~too_costly;
    return admitted;
}

#endif
