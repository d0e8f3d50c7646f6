#include "accel/sheaf.h"

#include "accel/examine.h"

/* Fewer rays are traced faster one by one. */
enum { SMALLEST_SHEAF = 8 };

void snl_answer_sheaf(const snell_scene *scene, snl_sheaf *sheaf, snl_pilot *pilot) {
    snell_cost *costs = sheaf->errand->costs;
    const bool too_small = pilot->kernel == SNL_KERNEL_AUTOMATIC && sheaf->length < SMALLEST_SHEAF;
    if (scene->walks.sheaf && !costs && pilot->kernel != SNL_KERNEL_SINGLE && !too_small) {
        scene->walks.sheaf(scene, sheaf, pilot);
    } else {
        for (size_t ray = 0; ray < sheaf->length; ray++) {
            snl_log log = {0};
            walk_ray(sheaf, ray, &pilot->tally, costs ? &log : NULL);
            if (costs) {
                costs[sheaf->place[ray]] = log.cost;
            }
        }
        pilot->tally.single_rays += sheaf->length;
    }
    if (sheaf->ledger) {
        snl_settle_ledger(sheaf->ledger, sheaf->length);
    }
}
