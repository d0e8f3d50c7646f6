/* A film's file: a header, and the tiles as they lie in memory. */
#include "job/film.h"

#include "format/file.h"

/* Raise it whenever the layout changes, or any sample's value. */
enum { CHECKPOINT_VERSION = 1 };

typedef struct header {
    char magic[16];
    uint64_t version;
    uint64_t scene, camera, settings; /* hashes */
    uint64_t checksum;                /* of the tiles */
} header;

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    hash = mix_bits(hash + size + 1);
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = mix_bits(hash ^ word);
    }
    return hash;
}

/* Only for types with no padding. */
#define HASH(hash, value) hash_bytes(hash, &(value), sizeof(value))
#define HASH_LIST(hash, list) hash_bytes(hash, (list).items, (list).count * sizeof *(list).items)

static uint64_t hash_mesh(uint64_t hash, const snl_mesh *mesh) {
    hash = HASH_LIST(HASH_LIST(hash, mesh->positions), mesh->triangles);
    hash = HASH_LIST(HASH_LIST(hash, mesh->normals), mesh->normal_triangles);
    hash = HASH_LIST(HASH_LIST(HASH_LIST(hash, mesh->uvs[0]), mesh->uvs[1]), mesh->uv_triangles);
    hash = HASH_LIST(HASH_LIST(hash, mesh->vertex_colors), mesh->triangle_colors);
    hash = HASH_LIST(HASH_LIST(hash, mesh->tangents), mesh->materials);
    return HASH(HASH(hash, mesh->material), mesh->instanced);
}

static uint64_t hash_world(const snell_world *world) {
    uint64_t hash = HASH_LIST(HASH_LIST(HASH(0, world->sky), world->lights), world->instances);
    for (size_t i = 0; i < world->meshes.count; i++) {
        hash = hash_mesh(hash, &world->meshes.items[i]);
    }
    for (int kind = 0; kind < SNL_SOLID_KINDS; kind++) {
        hash = HASH_LIST(hash, world->solids[kind]);
    }
    for (size_t i = 0; i < world->materials.count; i++) {
        const snell_material *material = &world->materials.items[i];
        hash = hash_bytes(hash, material, offsetof(snell_material, maps) + sizeof material->maps);
    }
    for (size_t i = 0; i < world->images.count; i++) {
        const snl_image *image = world->images.items[i];
        hash =
            hash_bytes(HASH(hash, image->base.width), image->base.pixels,
                       (size_t)image->base.width * image->base.height * (image->floats ? 16 : 4));
    }
    const bool facts[] = {world->has_sky, world->is_bare_model, world->glows_for_show,
                          world->has_real_units};
    return HASH(hash, facts);
}

static header header_for(snell_film *film) {
    const snl_setup *base = &film->setup.base;
    const snl_pinhole *pinhole = &base->pinhole;
    const snell_render_options *options = &film->options;
    film->scene_hash = film->scene_hash ? film->scene_hash : hash_world(base->stage->world);
    const uint64_t settings[] = {film->width,
                                 film->height,
                                 options->integrator,
                                 options->seed,
                                 base->depth,
                                 options->flags & ~SNELL_RENDER_DENOISE,
                                 bits_of_float(&options->clamp),
                                 base->transparent,
                                 traces_paths(film) ? film->setup.aims_at_centers : film->samples};
    return (header){"Snell checkpoint", CHECKPOINT_VERSION, film->scene_hash,
                    hash_bytes(2 * pinhole->z_is_up + pinhole->parallel, pinhole,
                               offsetof(snl_pinhole, z_is_up)),
                    .settings = HASH(0, settings)};
}

uint64_t snell_film_fingerprint(snell_film *film) {
    if (!film) {
        return 0;
    }
    const header own = header_for(film);
    return HASH(0, own);
}

snell_status snell_film_save(snell_film *film, const char *path) {
    if (!film || !path) {
        return SNL_REFUSE_NULL();
    }
    const size_t size = film->tile_count * film->tile_bytes;
    header own = header_for(film);
    own.checksum = hash_bytes(0, film->tiles, size);
    return snl_write_pieces(path, (snl_piece[]){{&own, sizeof own}, {film->tiles, size}}, 2);
}

/* NULL if there is none. */
static const char *find_fault(snell_film *film, const snl_file *file) {
    const header own = header_for(film);
    const size_t size = film->tile_count * film->tile_bytes;
    header found = {0};
    memcpy(&found, file->bytes, file->size < sizeof found ? file->size : sizeof found);
    if (memcmp(found.magic, own.magic, sizeof own.magic) != 0) {
        return "it is not a checkpoint";
    }
    if (file->size < sizeof found) {
        return "the checkpoint is damaged";
    }
    if (found.version != own.version) {
        return "the checkpoint is from another version of Snell";
    }
    if (found.scene != own.scene) {
        return "the checkpoint is from another scene";
    }
    if (found.settings != own.settings) {
        return "the checkpoint has other settings, such as the size, seed, depth or integrator";
    }
    if (found.camera != own.camera) {
        return "the checkpoint is from another camera";
    }
    return file->size == sizeof found + size &&
                   found.checksum == hash_bytes(0, file->bytes + sizeof found, size)
               ? NULL
               : "the checkpoint is damaged";
}

snell_status snell_film_resume(snell_film *film, const char *path) {
    if (!film || !path) {
        return SNL_REFUSE_NULL();
    }
    snl_file file;
    SNL_REQUIRE(snl_read_file(path, &file));
    const char *fault = find_fault(film, &file);
    const snell_status status =
        fault ? SNL_REFUSE(SNELL_BAD_FILE, "%s", fault)
              : snell_film_set_tiles(film, 0, film->tile_count, file.bytes + sizeof(header));
    snl_close_file(&file);
    SNL_REQUIRE_AT(status == SNELL_OK ? status : SNELL_BAD_FILE, "%s", path);
    return SNELL_OK;
}
