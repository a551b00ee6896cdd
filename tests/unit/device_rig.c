#include "tests/unit/device_rig.h"

#include <check.h>
#include <stdlib.h>

#include "runtime/cache/load.h"
#include "runtime/context.h"
#include "tests/support/api.h"
#include "tests/support/settings.h"

#define MUST(call) ck_assert_msg((call) == TKC_OK, "%s", rig.diagnostic.message)

void device_rig_open(void) {
    rig_open();
    api_open(getenv("TKC_TEST_DEVICE"));
}

void device_rig_close(void) {
    api_close();
    rig_close();
}

void device_rig_kernel(int64_t blocks, int threads) {
    rig_kernel(arena_format(&rig.arena, "tkc_test_%d", rig.plan.kernels.count), blocks, threads);
    Kernel *kernel = rig_latest_kernel();
    for (int i = 0; i < rig.plan.buffers.count; i++) {
        Memory *memory = &kernel->memories.items[i];
        memory->is_written = rig.plan.buffers.items[i].kind == BUFFER_RESULT;
        PUSH(&rig.arena, &kernel->arguments, (Argument){memory->name, memory->type, i, .parameter = NONE});
    }
}

void device_rig_run(void) {
    Device *device = api_context->device;
    tkc_tensor inputs[RIG_BUFFERS], results[RIG_BUFFERS];
    CachedPlan cached = {.arena.escape = &rig.escape, .plan = rig.plan};
    Launch launch = {&cached.plan, &cached.loaded, inputs, results, rig.scalars, .is_captured = &cached.is_captured};
    for (int i = 0; i < rig.plan.buffers.count; i++) {
        const Buffer *buffer = &rig.plan.buffers.items[i];
        (buffer->kind == BUFFER_RESULT ? results : inputs)[buffer->position].data =
            api_upload(rig.addresses[i], table_bytes(buffer));
    }
    FOR_EACH (const Kernel, kernel, rig.plan.kernels) MUST(kernel_verify(&rig.arena, kernel, &rig.diagnostic));
    MUST(load_plan(api_context, test_backend(), &cached, &rig.diagnostic));
    MUST(check_clusters(device, &cached, &rig.diagnostic, &(int){0}));
    MUST(device->functions->launch(device, &launch, &rig.diagnostic));
    for (int i = 0; i < rig.plan.buffers.count; i++)
        SUCCEEDS(tkc_copy_to_host(api_context, rig.addresses[i], buffer_address(&launch, i, NULL),
                                  table_bytes(&rig.plan.buffers.items[i])));
    unload_plan(&api_context->residents, &cached);
    arena_close(&cached.arena);
}
