// Both headers as C++, and a call into each library.
#include <snell/render.h>

#include <cstdio>

int main() {
    const snell_ray ray = {{0, 0, 3}, 0, {0, 0, -1}, 9};
    const snell_sphere ball = {{0, 0, 0}, 1};
    float roots[2] = {};
    snell_intersect_sphere(&ray, &ball, roots);
    std::printf("%s %g\n", snell_layer_name(SNELL_LAYER_DEPTH), roots[0]);
}
