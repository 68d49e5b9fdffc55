#include "api/objects.h"
#include "base/process.h"

#include <sched.h>
#include <stdlib.h>

const char *jet2k_version(void) { return JET2K_VERSION; }

static jet2k_status choose_isa(const char *name, Isa *isa, jet2k_report *report)
{
    if (!name) name = getenv("JET2K_ISA");
    bool any = !name || !*name;
    for (int i = ISA_COUNT - 1; i >= 0; i--) {
        *isa = (Isa)i;
        if (any ? !jk_isa_usable(*isa) : strcmp(name, jk_isa_name(*isa)) != 0) continue;
        REQUIRE(jk_isa_usable(*isa), report, JET2K_ERROR_UNSUPPORTED,
                "this CPU does not have the instruction set %s", name);
        return JET2K_OK;
    }
    return FAIL(report, JET2K_ERROR_ARGUMENT,
                "unknown instruction set \"%.40s\"; use avx512, avx2, neon or portable", name);
}

static void load_kernels(Engine *engine, Isa isa)
{
    static const TransformKernels *const transform[ISA_COUNT] = {EACH_ISA(jk_transform_kernels)};
    static const HtKernels *const ht[ISA_COUNT] = {EACH_ISA(jk_ht_kernels)};
    static const ClassicKernels *const classic[ISA_COUNT] = {EACH_ISA(jk_classic_kernels)};
    static const AnalysisKernels *const analysis[ISA_COUNT] = {EACH_ISA(jk_analysis_kernels)};
    static const HtEncoderKernels *const ht_encoder[ISA_COUNT] = {EACH_ISA(jk_ht_encoder_kernels)};
    static const ClassicEncoderKernels *const classic_encoder[ISA_COUNT] = {
        EACH_ISA(jk_classic_encoder_kernels)};
    engine->isa = isa;
    engine->analysis = analysis[isa], engine->ht_encoder = ht_encoder[isa],
    engine->classic_encoder = classic_encoder[isa];
    engine->transform = transform[isa], engine->ht = ht[isa], engine->classic = classic[isa];
    jk_ht_initialise(engine->ht);
}

static jet2k_status choose_limits(Limits *limits, const jet2k_context_options *options, jet2k_report *report)
{
    const uint64_t given[LIMIT_COUNT] = {
        [LIMIT_MEMORY] = options->memory_limit,        [LIMIT_PIXELS] = options->pixel_limit,
        [LIMIT_COMPONENTS] = options->component_limit, [LIMIT_TILES] = options->tile_limit,
        [LIMIT_PACKETS] = options->packet_limit,       [LIMIT_BOX_DEPTH] = options->box_depth_limit};
    const char *text = getenv("JET2K_LIMITS");
    jet2k_report fault;
    REQUIRE_ARGUMENT(!text || !jk_parse_limits(limits, text, &fault), report, "JET2K_LIMITS: %.200s",
                     fault.message);
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (given[limit]) limits->of[limit] = given[limit];
    return JET2K_OK;
}

jet2k_status jet2k_context_create(const jet2k_context_options *options, jet2k_context **created,
                                  jet2k_report *report)
{
    static const jet2k_context_options defaults;
    jet2k_report own;
    report = begin_report(report, &own);
    options = options ? options : &defaults;
    REQUIRE_ARGUMENT(created, report, "there is nowhere to put the context");
    *created = NULL;
    Isa isa;
    TRY(choose_isa(options->instruction_set, &isa, report));
    BlockRoute forced_blocks;
    TRY(jk_read_forced_blocks(&forced_blocks, report));
    Limits limits = {0};
    TRY(choose_limits(&limits, options, report));
    jet2k_context *context = malloc(sizeof *context);
    REQUIRE(context, report, JET2K_ERROR_MEMORY, "cannot allocate a context");

    Engine *engine = &context->engine;
    atomic_init(&context->references, 1);
    atomic_init(&context->process, jk_process_id());
    context->threads = options->threads ? MIN(options->threads, MAX_THREADS) : jk_usable_cpus();
    context->limits = limits;
    context->forced_blocks = forced_blocks;
    load_kernels(engine, isa);
    jk_devices_init(&context->devices);
    jk_profiler_init(&context->profiler, options->profile);
    engine->counts_classic = context->profiler.counts_classic;
    jk_memory_init(&engine->memory, jk_limit(&limits, LIMIT_MEMORY));
    jk_pool_init(&engine->pool, context->threads - 1);
    jet2k_status status = jk_trace_init(&engine->trace, &engine->memory, report);
    if (status) jet2k_context_destroy(context);
    *created = status ? NULL : context;
    return status;
}

/* True for the first thread to come here after a fork, which must then set `owner`; the others wait for it.
 */
static bool claim_after_fork(atomic_int *owner, int self)
{
    for (int seen; (seen = *owner) != self; sched_yield())
        if (seen != -self && atomic_compare_exchange_strong(owner, &seen, -self)) return true;
    return false;
}

void jk_enter_context(jet2k_context *context)
{
    int self = jk_process_id();
    if (!claim_after_fork(&context->process, self)) return;
    Engine *engine = &context->engine;
    jk_memory_after_fork(&engine->memory);
    jk_devices_init(&context->devices);
    jk_trace_after_fork(&engine->trace);
    jk_pool_init(&engine->pool, engine->pool.capacity);
    jk_profiler_init(&context->profiler, context->profiler.keeps_totals);
    context->process = self;
}

void jk_enter_image(jet2k_image *image)
{
    int self = image->context->process;
    if (!claim_after_fork(&image->process, self)) return;
    jk_file_after_fork(&image->file);
    image->process = self;
}

void jet2k_context_destroy(jet2k_context *context)
{
    if (!context || atomic_fetch_sub(&context->references, 1) > 1) return;
    jk_enter_context(context);
    jk_devices_close(&context->devices);
    jk_pool_destroy(&context->engine.pool);
    jk_profiler_close(&context->profiler);
    jk_trace_close(&context->engine.trace);
    jk_memory_destroy(&context->engine.memory);
    free(context);
}

jet2k_status jet2k_context_set_limits(jet2k_context *context, const char *limits, jet2k_report *report)
{
    if (!context || !limits) return refuse_null(report);
    jet2k_report own;
    TRY(jk_parse_limits(&context->limits, limits, begin_report(report, &own)));
    context->engine.memory.limit = jk_limit(&context->limits, LIMIT_MEMORY);
    return JET2K_OK;
}

uint64_t jet2k_context_memory_limit(const jet2k_context *context)
{
    return jk_limit(&context->limits, LIMIT_MEMORY);
}

uint32_t jet2k_context_threads(const jet2k_context *context) { return context->threads; }

const char *jet2k_context_instruction_set(const jet2k_context *context)
{
    return jk_isa_name(context->engine.isa);
}

size_t jet2k_take_profile(jet2k_context *context, jet2k_figure *figures, size_t capacity)
{
    jk_enter_context(context);
    return jk_profiler_take(&context->profiler, figures, capacity);
}
