/* A hit as shading sees it: its two normals and its colour. */
#ifndef SNELL_RENDER_CONTACT_H
#define SNELL_RENDER_CONTACT_H

#include "render/stage.h"

typedef struct snl_contact {
    const snl_finish *finish;
    vec3 position, direction;
    vec3 facing;  /* the geometric normal, on the side that the ray came from */
    vec3 shading; /* the interpolated normal, on that side too */
    double clearance;
    bool from_outside;
    rgb color;
    const snl_mesh *smooth_mesh; /* NULL unless the shading normal is interpolated */
    uint32_t triangle;           /* of that mesh */
    double weights[3];           /* of its corners */
} snl_contact;

/* Refines a flat contact by the mesh's normals and colours. */
void snl_interpolate_contact(const snl_mesh *mesh, uint32_t triangle, const snell_hit *hit,
                             snl_contact *contact);

/* From the flat triangle of a smooth mesh out to the curved surface that its normals imply. */
vec3 snl_find_lift(const snl_contact *contact);

bool snl_is_on_odd_square(const snell_stage *stage, const snl_contact *contact, bool curved);

static inline void find_contact(const snell_stage *stage, const snell_ray *ray,
                                const snell_hit *hit, const snell_surface *surface,
                                snl_contact *contact) {
    const snl_part *part = &stage->parts.items[hit->geometry];
    uint32_t member = part_member(part, hit->primitive);
    uint32_t material = member_material(stage->world, part, member);
    vec3 normal = vec3_from_floats(surface->normal);
    contact->finish = &stage->finishes.items[material];
    contact->position = vec3_from_doubles(surface->position);
    contact->direction = vec3_from_floats(ray->direction);
    contact->from_outside = vec3_dot(normal, contact->direction) <= 0;
    contact->facing = contact->shading = vec3_scale(normal, contact->from_outside ? 1 : -1);
    contact->smooth_mesh = NULL;
    contact->clearance = surface->clearance;
    contact->color = contact->finish->color;
    if (contact->finish->checker_frequency > 0 &&
        snl_is_on_odd_square(stage, contact, part->kind == SNL_SPHERE)) {
        contact->color = contact->finish->checker_color;
    }
    if (part->interpolates) {
        snl_interpolate_contact(part->mesh, member, hit, contact);
    }
}

/* Just off the surface: with `side` 1 where the ray came from, and with -1 beyond. */
static inline vec3 contact_origin(const snl_contact *contact, double side) {
    return vec3_along(contact->position, contact->facing, side * contact->clearance);
}

#endif
