/* Runs requests on the CPU's threads. */
#ifndef JK_ENGINE_H
#define JK_ENGINE_H

#include "analysis/analysis.h"
#include "base/threads.h"
#include "base/trace.h"
#include "block/classic_encoder/classic_encoder.h"
#include "block/ht_encoder/ht_encoder.h"
#include "plan/plan.h"
#include "simd/isa.h"

typedef struct Engine {
    Isa isa;
    const TransformKernels *transform;
    const HtKernels *ht;
    const ClassicKernels *classic;
    const AnalysisKernels *analysis;
    const HtEncoderKernels *ht_encoder;
    const ClassicEncoderKernels *classic_encoder;
    bool counts_classic; /* as the context's Profiler asks */
    Memory memory;
    Trace trace;
    ThreadPool pool;
} Engine;

/* Runs those of the requests that have not failed; each gets its own verdict. At most one may have a sink,
 * and then it is alone. The threads' figures are added to `figures`, unless that is NULL. */
void jk_run_requests(Engine *engine, Request *requests, size_t count, unsigned most_threads,
                     Figures *figures);

#endif
