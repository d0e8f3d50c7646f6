/* Each geometry and each instance as a scene of its own, so that an inside test can judge it alone.
 */
#ifndef SNELL_QUERY_POINTS_VOLUMES_H
#define SNELL_QUERY_POINTS_VOLUMES_H

typedef struct snl_volumes snl_volumes;

void snl_free_volumes(snl_volumes *volumes);

#endif
