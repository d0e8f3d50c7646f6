#include "accel/kdtree/kdtree.h"

/* Bits of `turn` say, for each level, whether the cell is on the near side. Its path goes from
 * plane 0 down to a number from 7 to 14. */
#define NEXT(set, plane, is_near) (2 * (plane) + 2 - (((is_near) ^ (set) >> (plane)) & 1))
#define CELL(set, turn) (NEXT(set, NEXT(set, NEXT(set, 0U, (turn) >> 2), (turn) >> 1), turn) - 7)
#define TWO_CELLS(set, turn) ((CELL(set, turn) | CELL(set, (turn) + 1) << 4) << 4 * (turn))
#define ORDER(set) (TWO_CELLS(set, 0) | TWO_CELLS(set, 2) | TWO_CELLS(set, 4) | TWO_CELLS(set, 6))
#define ORDERS_4(set) ORDER(set), ORDER((set) + 1), ORDER((set) + 2), ORDER((set) + 3)
#define ORDERS_16(set) ORDERS_4(set), ORDERS_4((set) + 4), ORDERS_4((set) + 8), ORDERS_4((set) + 12)
#define ORDERS_64(set)                                                                             \
    ORDERS_16(set), ORDERS_16((set) + 16), ORDERS_16((set) + 32), ORDERS_16((set) + 48)

const uint32_t snl_kd_orders[] = {ORDERS_64(0U), ORDERS_64(64U)};
