#include "world/color.h"

#include "base/vec3.h"
#include "world/elementary.h"

#include <stdbool.h>

float snl_decode_srgb(double encoded) {
    double level = lesser(greater(encoded, 0), 1);
    return (float)(level <= 0.04045 ? level / 12.92 : snl_pow((level + 0.055) / 1.055, 2.4));
}

void snl_decode_file_colors(rgb *colors, size_t count) {
    double white = 1;
    for (size_t i = 0; i < count; i++) {
        white = rgb_peak(colors[i]) >= 2 ? 255 : white;
    }
    for (size_t i = 0; i < count; i++) {
        bool stated = !(colors[i][RED] < 0);
        for (int channel = RED; channel <= BLUE; channel++) {
            colors[i][channel] = stated ? snl_decode_srgb(colors[i][channel] / white) : 1;
        }
    }
}

/* The constants are those of the Khronos PBR Neutral specification. */
rgb snl_neutral_tone(rgb linear) {
    const float fresnel = 0.04F;
    const float knee = 0.8F - fresnel;
    const float desaturation = 0.15F;
    linear = quad_min((quad)((int_quad)linear & (linear > 0)), quad_splat(1e6F));
    const float least = -rgb_peak(-linear);
    linear -= least < 2 * fresnel ? least - least * least / (4 * fresnel) : fresnel;
    const float peak = rgb_peak(linear);
    if (peak <= knee) {
        return linear;
    }
    const float new_peak = 1 - (1 - knee) * (1 - knee) / (peak + 1 - 2 * knee);
    const float kept = 1 / (desaturation * (peak - new_peak) + 1);
    return linear * (new_peak / peak * kept) + new_peak * (1 - kept);
}

/* The fixed-point level at which the code after this one begins. */
static int32_t end_of_code(int code) {
    const double white = (double)SNL_SRGB_BUCKETS * SNL_SRGB_BUCKETS;
    return code < 255 ? (int32_t)(snl_decode_srgb((code + 0.5) / 255) * white + 0.5) : INT32_MAX;
}

void snl_prepare_srgb_encoder(snl_srgb_encoder *encoder, float exposure, snell_tone tone) {
    encoder->tone = tone;
    encoder->gain = (float)snl_exp(exposure * SNL_LN2);
    int code = 0;
    int32_t end = end_of_code(code);
    for (int32_t bucket = 0; bucket <= SNL_SRGB_BUCKETS; bucket++) {
        int32_t start = bucket * SNL_SRGB_BUCKETS;
        end = end <= start ? end_of_code(++code) : end;
        int32_t carry = end - start < SNL_SRGB_BUCKETS ? SNL_SRGB_BUCKETS - (end - start) : 0;
        encoder->offsets[bucket] = code * SNL_SRGB_BUCKETS + carry - start;
    }
}
