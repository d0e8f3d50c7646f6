#include "world/color.h"

#include "base/vec3.h"
#include "world/elementary.h"

float snl_decode_srgb(double encoded) {
    double level = lesser(greater(encoded, 0), 1);
    return (float)(level <= 0.04045 ? level / 12.92 : snl_pow((level + 0.055) / 1.055, 2.4));
}

void snl_prepare_srgb_encoder(snl_srgb_encoder *encoder, float exposure) {
    encoder->gain = (float)snl_exp(exposure * SNL_LN2);
    for (int code = 0; code < 255; code++) {
        encoder->next_code_from[code] = snl_decode_srgb((code + 0.5) / 255);
    }
    encoder->next_code_from[255] = INFINITY;
    uint8_t code = 0;
    for (int bucket = 0; bucket <= SNL_SRGB_BUCKETS; bucket++) {
        code += (float)bucket / SNL_SRGB_BUCKETS >= encoder->next_code_from[code];
        encoder->first_code[bucket] = code;
    }
}

void snl_encode_srgb(const snl_srgb_encoder *encoder, const float *linear, uint8_t *codes,
                     size_t count) {
    float gain = encoder->gain;
    for (size_t i = 0; i < count; i++) {
        float level = linear[i] * gain;
        level = level > 0 ? level : 0;
        level = level < 1 ? level : 1;
        uint8_t code = encoder->first_code[(int)(level * SNL_SRGB_BUCKETS)];
        codes[i] = code + (level >= encoder->next_code_from[code]);
    }
}
