#include "ir/target.h"

#include "ir/support/arena.h"

/* The data-centre card of each generation, from the makers' sheets. Only the ratios matter, and only roughly. */
/* clang-format off */
static const Target targets[] = {
    {75,  40,  1024, 0.3e12, 4e12,  256 << 10, 64 << 10,  1},
    {80,  108, 2048, 1.8e12, 10e12, 256 << 10, 163 << 10, 1},
    {86,  84,  1536, 0.7e12, 18e12, 256 << 10, 99 << 10,  1},
    {89,  142, 1536, 0.8e12, 45e12, 256 << 10, 99 << 10,  1},
    {90,  132, 2048, 3.0e12, 30e12, 256 << 10, 227 << 10, 16},
    {100, 148, 2048, 7.0e12, 36e12, 256 << 10, 227 << 10, 16},
    {120, 188, 1536, 1.6e12, 58e12, 256 << 10, 99 << 10,  8},
};
/* clang-format on */

Target target_for_arch(int arch) {
    Target target = targets[0];
    for (int i = 1; i < COUNT_OF(targets); i++)
        if (targets[i].arch <= arch) target = targets[i];
    target.arch = arch;
    return target;
}
