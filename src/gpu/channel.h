/* What one thread needs to have one piece of work under way on a GPU. Idle ones are kept. */
#ifndef SNELL_GPU_CHANNEL_H
#define SNELL_GPU_CHANNEL_H

#include "gpu/buffer.h"

typedef struct snl_channel {
    struct snl_channel *next_idle;
    VkCommandPool pools[SNL_DUTIES];
    VkCommandBuffer commands[SNL_DUTIES];
    VkSemaphore finished[SNL_DOWNLOAD]; /* each starts the next duty */
    VkFence fence;
    VkQueryPool clock; /* two timestamps */
    snl_gpu_buffer host_questions, own_questions, own_answers, host_answers;
} snl_channel;

/* *channel may be set even after a failure. */
VkResult snl_take_channel(snl_gpu *gpu, snl_channel **channel);

/* `result` is how its last work went. After a failure this waits for the GPU to let go of all
 * buffers. NULL is allowed. */
void snl_return_channel(snl_gpu *gpu, snl_channel *channel, VkResult result);

void snl_destroy_idle_channels(snl_gpu *gpu);

/* Starts recording the duty's commands. */
VkResult snl_begin_duty(const snl_gpu *gpu, const snl_channel *channel, snl_gpu_duty duty);

/* Ends them, and has all that they wrote show to what comes after, the host included. A run of
 * duties from `first` to `last` goes one after another. */
VkResult snl_submit_duties(snl_gpu *gpu, const snl_channel *channel, snl_gpu_duty first,
                           snl_gpu_duty last);

/* Until the last of that run is done. */
VkResult snl_await_channel(const snl_gpu *gpu, const snl_channel *channel);

/* Submits the tracing duty alone and awaits it. All later work on that queue sees what it wrote. */
VkResult snl_finish_setup(snl_gpu *gpu, const snl_channel *channel);

#endif
