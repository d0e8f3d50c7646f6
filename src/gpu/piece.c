/* Building pieces. A scene may have more parts than a GPU allows allocations, so runs of them share
 * their buffers, and are built at once. */
#include "gpu/piece.h"

#include "gpu/channel.h"
#include "gpu/layout.h"

enum { MOST_PRIMITIVES = 1 << 24, MOST_IN_RUN = 4096, RUN_BYTES = 128 << 20 };

/* Vulkan asks this of a structure's offset, and no more of anything else. */
enum { ALIGNMENT = 256 };

typedef struct piece_sizes {
    VkDeviceSize input, table, structure, scratch;
} piece_sizes;

/* What Vulkan reads of one piece. */
typedef struct order {
    VkAccelerationStructureGeometryKHR geometry;
    VkAccelerationStructureBuildGeometryInfoKHR info;
    VkAccelerationStructureBuildRangeInfoKHR range;
} order;

static VkAccelerationStructureGeometryDataKHR describe_input(const snl_piece *piece,
                                                             VkDeviceAddress input) {
    VkAccelerationStructureGeometryDataKHR data;
    if (piece->type == VK_GEOMETRY_TYPE_TRIANGLES_KHR) {
        data.triangles = (VkAccelerationStructureGeometryTrianglesDataKHR){
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
            .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
            .vertexData = {input},
            .vertexStride = sizeof(float[3]),
            .maxVertex = 3 * piece->count - 1,
            .indexType = VK_INDEX_TYPE_NONE_KHR};
    } else if (piece->type == VK_GEOMETRY_TYPE_AABBS_KHR) {
        data.aabbs = (VkAccelerationStructureGeometryAabbsDataKHR){
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR, .data = {input},
            sizeof(VkAabbPositionsKHR)};
    } else {
        data.instances = (VkAccelerationStructureGeometryInstancesDataKHR){
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR, .data = {input}};
    }
    return data;
}

static void write_order(const snl_piece *piece, snell_quality quality, VkDeviceAddress input,
                        order *wanted) {
    *wanted = (order){{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR, NULL, piece->type,
                       describe_input(piece, input), VK_GEOMETRY_OPAQUE_BIT_KHR},
                      {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
                       .type = piece->type == VK_GEOMETRY_TYPE_INSTANCES_KHR
                                   ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                                   : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
                       .flags = quality == SNELL_FAST_BUILD
                                    ? VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR
                                    : VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR,
                       .mode = VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR, .geometryCount = 1,
                       .pGeometries = &wanted->geometry},
                      {.primitiveCount = piece->count}};
}

static piece_sizes measure(const snl_gpu *gpu, const snl_piece *piece, snell_quality quality) {
    static const size_t strides[][2] = {
        [VK_GEOMETRY_TYPE_TRIANGLES_KHR] = {sizeof(float[9]), sizeof(snl_gpu_name)},
        [VK_GEOMETRY_TYPE_AABBS_KHR] = {sizeof(VkAabbPositionsKHR),
                                        sizeof(snl_gpu_name) + sizeof(snl_gpu_solid)},
        [VK_GEOMETRY_TYPE_INSTANCES_KHR] = {sizeof(VkAccelerationStructureInstanceKHR),
                                            sizeof(snl_gpu_placement)}};
    order wanted;
    write_order(piece, quality, 0, &wanted);
    VkAccelerationStructureBuildSizesInfoKHR sizes = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    gpu->GetAccelerationStructureBuildSizesKHR(gpu->device,
                                               VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR,
                                               &wanted.info, &piece->count, &sizes);
    const VkDeviceSize count = piece->count > 0 ? piece->count : 1; /* no copy may be empty */
    return (piece_sizes){align_up(count * strides[piece->type][0], ALIGNMENT),
                         align_up(count * strides[piece->type][1], ALIGNMENT),
                         align_up(sizes.accelerationStructureSize, ALIGNMENT),
                         align_up(sizes.buildScratchSize, ALIGNMENT)};
}

static void add_sizes(piece_sizes *sum, piece_sizes more) {
    *sum = (piece_sizes){sum->input + more.input, sum->table + more.table,
                         sum->structure + more.structure, sum->scratch + more.scratch};
}

static VkDeviceSize largest_buffer(piece_sizes sizes) {
    const VkDeviceSize kept =
        sizes.table + (sizes.input > sizes.structure ? sizes.input : sizes.structure);
    return (kept > sizes.scratch ? kept : sizes.scratch) + ALIGNMENT;
}

uint32_t snl_piece_room(const snl_gpu *gpu, VkGeometryTypeKHR type) {
    const uint64_t allowed = gpu->structure_limits.maxPrimitiveCount;
    snl_piece trial = {.type = type,
                       .count = allowed < MOST_PRIMITIVES ? allowed : MOST_PRIMITIVES};
    /* Half, since the sizes may differ a little with the quality. */
    while (trial.count > 1 &&
           largest_buffer(measure(gpu, &trial, SNELL_BALANCED)) > gpu->largest_allocation / 2) {
        trial.count /= 2;
    }
    return trial.count;
}

/* The storage has every table and then every structure; the staging has the tables and inputs. */
typedef struct run {
    snl_gpu *gpu;
    snell_quality quality;
    snl_piece_writer *write;
    snl_piece *pieces;
    size_t count;
    piece_sizes total;
    snl_gpu_buffer staging, scratch;
    snl_channel *channel;

    /* Room for the longest. */
    order *orders;
    VkAccelerationStructureBuildGeometryInfoKHR *infos;
    const VkAccelerationStructureBuildRangeInfoKHR **ranges;
} run;

static VkResult prepare_piece(run *work, size_t index, piece_sizes *before) {
    const snl_gpu *gpu = work->gpu;
    const snl_gpu_buffer *storage = &work->pieces->storage;
    snl_piece *piece = &work->pieces[index];
    order *wanted = &work->orders[index];
    const piece_sizes sizes = measure(gpu, piece, work->quality);
    const VkDeviceSize input = work->total.table + before->input;
    work->write(piece, work->staging.mapped + input, work->staging.mapped + before->table);
    write_order(piece, work->quality, work->staging.address + input, wanted);
    const VkAccelerationStructureCreateInfoKHR place = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR, .buffer = storage->handle,
        .offset = work->total.table + before->structure, sizes.structure, wanted->info.type};
    SNL_CREATE(gpu, CreateAccelerationStructureKHR, &place, piece->handle);
    piece->table = storage->address + before->table;
    wanted->info.dstAccelerationStructure = piece->handle;
    wanted->info.scratchData.deviceAddress =
        align_up(work->scratch.address, ALIGNMENT) + before->scratch;
    work->infos[index] = wanted->info;
    work->ranges[index] = &wanted->range;
    add_sizes(before, sizes);
    return VK_SUCCESS;
}

static VkResult build_run(run *work) {
    snl_gpu *gpu = work->gpu;
    const piece_sizes total = work->total;
    snl_gpu_buffer *storage = &work->pieces->storage;
    SNL_TRY(snl_create_buffer(gpu, SNL_GPU_STRUCTURES, total.table + total.structure, storage));
    SNL_TRY(snl_create_buffer(gpu, SNL_GPU_DATA, total.scratch + ALIGNMENT, &work->scratch));
    SNL_TRY(snl_create_buffer(gpu, SNL_HOST_WRITES, total.table + total.input, &work->staging));
    piece_sizes before = {0};
    for (size_t i = 0; i < work->count; i++) {
        SNL_TRY(prepare_piece(work, i, &before));
    }
    SNL_TRY(snl_take_channel(gpu, &work->channel));
    SNL_TRY(snl_begin_duty(gpu, work->channel, SNL_TRACE));
    VkCommandBuffer commands = work->channel->commands[SNL_TRACE];
    gpu->CmdCopyBuffer(commands, work->staging.handle, storage->handle, 1,
                       &(VkBufferCopy){0, 0, total.table});
    gpu->CmdBuildAccelerationStructuresKHR(commands, (uint32_t)work->count, work->infos,
                                           work->ranges);
    SNL_TRY(snl_finish_setup(gpu, work->channel));
    for (snl_piece *piece = work->pieces; piece < work->pieces + work->count; piece++) {
        const VkAccelerationStructureDeviceAddressInfoKHR built = {
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, NULL, piece->handle};
        piece->structure = gpu->GetAccelerationStructureDeviceAddressKHR(gpu->device, &built);
    }
    return VK_SUCCESS;
}

/* Takes at least one of the `left` pieces. */
static void plan_run(run *work, size_t left) {
    const snl_gpu *gpu = work->gpu;
    const VkDeviceSize room =
        gpu->largest_allocation < RUN_BYTES ? gpu->largest_allocation : RUN_BYTES;
    work->total = (piece_sizes){0};
    for (work->count = 0; work->count < left && work->count < MOST_IN_RUN; work->count++) {
        piece_sizes grown = work->total;
        add_sizes(&grown, measure(gpu, &work->pieces[work->count], work->quality));
        if (work->count > 0 && largest_buffer(grown) > room) {
            break;
        }
        work->total = grown;
    }
}

VkResult snl_build_pieces(snell_scene *scene, snl_piece *pieces, size_t count,
                          snl_piece_writer *write) {
    const size_t longest = count < MOST_IN_RUN ? count : MOST_IN_RUN;
    run work = {scene->gpu->gpu,
                scene->options.quality,
                write,
                pieces,
                .orders = snl_allocate(&scene->memory, longest, sizeof *work.orders),
                snl_allocate(&scene->memory, longest, sizeof *work.infos),
                snl_allocate(&scene->memory, longest, sizeof(void *))};
    VkResult result =
        work.orders && work.infos && work.ranges ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
    for (size_t done = 0; done < count && result == VK_SUCCESS; done += work.count) {
        work.pieces = pieces + done;
        work.channel = NULL;
        plan_run(&work, count - done);
        result = build_run(&work);
        scene->gpu->bytes += work.pieces->storage.size;
        snl_return_channel(work.gpu, work.channel, result);
        snl_destroy_buffer(work.gpu, &work.staging);
        snl_destroy_buffer(work.gpu, &work.scratch);
    }
    snl_release(work.orders);
    snl_release(work.infos);
    snl_release((void *)work.ranges);
    return result;
}

void snl_destroy_piece(const snl_gpu *gpu, snl_piece *piece) {
    gpu->DestroyAccelerationStructureKHR(gpu->device, piece->handle, NULL);
    snl_destroy_buffer(gpu, &piece->storage);
}
