/* From kept HT blocks to packets. An HT block cannot be cut, so a size is met by searching for the step: on
 * slices of the blocks, then in earnest, then on the coarse levels alone, which are quick to redo. The last
 * few bytes go by coding some blocks one plane coarser. The search for a PSNR is checked by decoding. */
#include "encode/encoder.h"
#include "rate/portable_math.h"

/* The outcome of a trial, as the log2 of its result over the wanted one. */
typedef struct Point {
    bool known;
    double at, miss;
} Point;

typedef struct Search {
    Encoder *encoder;
    Trial trial;
    double *kept_steps;          /* by band */
    double at, finest, coarsest; /* log2 of the base step */
    double slope;                /* of the log of the result against that; negative for sizes */
    uint64_t empty_size;         /* of the file with no blocks */
    Point latest;                /* of the trials that coded the blocks */
} Search;

static void set_step(Search *search, double at)
{
    Draft *draft = &search->encoder->draft;
    search->at = CLAMP(at, search->finest, search->coarsest);
    jk_set_steps(&draft->codestream,
                 (StepRule){portable_exp2(search->at), .kept_levels = (int)search->trial.scope.kept_levels});
    for (size_t i = 0; i < draft->band_count; i++) {
        const DraftBand *band = &draft->bands[i];
        search->trial.factors[i] =
            (float)(search->kept_steps[i] / relative_step(step_of(&draft->codestream, band)));
        if (search->trial.scope.kind == TRIAL_ERROR)
            search->trial.weights[i] = jk_step_weight(&draft->codestream, band);
    }
}

static jet2k_status start_search(Search *search, Encoder *encoder, jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    *search = (Search){.encoder = encoder, .finest = portable_log2(encoder->kept_qstep) + 2};
    TRY(jk_prepare_trials(encoder, &search->trial, report));
    ARENA_NEW(search->kept_steps, &draft->codestream.arena, draft->band_count, report);
    for (size_t i = 0; i < draft->band_count; i++)
        search->kept_steps[i] = relative_step(step_of(&draft->codestream, &draft->bands[i]));
    return JET2K_OK;
}

typedef struct Aim {
    double result;
    double low, high; /* the misses that will do */
    int tries;
} Aim;

static jet2k_status try_step(Search *search, double *result, jet2k_report *report)
{
    Draft *draft = &search->encoder->draft;
    TRY(jk_run_trial(search->encoder, &search->trial, result, report));
    if (search->trial.scope.kind != TRIAL_CODING) return JET2K_OK;
    TRY(jk_fit_planes(draft, search->encoder->goal.guard, report));
    TRY(jk_form_packets(draft, report));
    *result = (double)(draft->file_size - search->empty_size);
    return search->encoder->goal.psnr > 0 ? jk_measure_error(search->encoder, result, report) : JET2K_OK;
}

/* Secant steps, and bisection where they leave the bracket. It stops on the last step that it tried, and
 * leaves in *next the one that it would try next. */
static jet2k_status home_in(Search *search, Aim aim, double *next, jet2k_report *report)
{
    Point sides[2] = {{0}}, last = search->latest; /* the nearest that are too fine, and too coarse */
    for (int i = 0; i < aim.tries; i++) {
        double result;
        set_step(search, *next);
        TRY(try_step(search, &result, report));
        Point now = {true, search->at, portable_log2(MAX(result / aim.result, 0x1p-40))};
        if (last.known && fabs(now.at - last.at) > 0.02) {
            double measured = (now.miss - last.miss) / (now.at - last.at);
            if (measured / search->slope > 0)
                search->slope = copysign(CLAMP(fabs(measured), 0.01, 6), measured);
        }
        double change = CLAMP(-now.miss / search->slope, -3, 3);
        sides[change < 0] = last = now;
        if (search->trial.scope.kind == TRIAL_CODING) search->latest = now;
        *next = CLAMP(now.at + change, search->finest, search->coarsest);
        if (sides[0].known && sides[1].known && (*next <= sides[0].at || *next >= sides[1].at))
            *next = (sides[0].at + sides[1].at) / 2;
        if ((now.miss >= aim.low && now.miss <= aim.high) || *next == now.at) break;
    }
    return JET2K_OK;
}

static jet2k_status trim_to_cap(Search *search, uint64_t cap, jet2k_report *report)
{
    Encoder *encoder = search->encoder;
    Draft *draft = &encoder->draft;
    for (Coarsening walk = {.tolerance = cap / 256 + 1}; draft->file_size > cap;) {
        walk.excess = draft->file_size - cap, walk.coarsened = 0;
        TRY(encoder->ht_ops->coarsen(encoder, search->trial.factors, &walk, report));
        enter_stage(&encoder->workers->watch, TIME_RATE);
        if (walk.coarsened) TRY(jk_form_packets(draft, report));
        if (!walk.coarsened && walk.tolerance > HT_ENCODED_ROOM) return jk_refuse_cap(draft, cap, report);
        if (!walk.coarsened) walk.tolerance *= 2;
    }
    return JET2K_OK;
}

/* The share of its bytes that halving the step adds: a bit for each sample that is not zero. */
static double bytes_response(double bits_per_sample) { return 1.44 / (bits_per_sample + 1.1); }

/* Leaves the finest levels as they are while the others can make up the miss with little change of step. */
static jet2k_status narrow_search(Search *search, double *next, jet2k_report *report)
{
    const Draft *draft = &search->encoder->draft;
    const int levels = draft->codestream.parameters.components->style->levels;
    double bytes[MAX_LEVELS + 2] = {0}; /* that each level and those above it respond with */
    double total, change = *next - search->at;
    Trial responses = search->trial;
    responses.scope.kind = TRIAL_RESPONSE;
    TRY(jk_run_trial(search->encoder, &responses, &total, report));
    for (size_t i = 0; i < draft->band_count; i++)
        bytes[levels - draft->bands[i].resolution->index] += (double)responses.sums[i];
    for (int i = MAX_LEVELS; i >= 0; i--) bytes[i] += bytes[i + 1];
    uint32_t before = search->trial.scope.kept_levels, kept = before;
    double most_change = change < 0 ? 0.25 : 0.1;
    while (bytes[kept + 1] > 0 && fabs(change) * bytes[before] < most_change * bytes[kept + 1]) kept++;
    double share = kept > before ? bytes[kept] / bytes[before] : 1;
    search->trial.scope.kept_levels = kept;
    search->slope *= share;
    *next = search->at + change / share;
    return JET2K_OK;
}

/* It starts a little under, since finer steps on the coarse levels gain quality and coarser ones lose it. */
static jet2k_status meet_size(Search *search, uint64_t cap, jet2k_report *report)
{
    Draft *draft = &search->encoder->draft;
    TRY(jk_fit_planes(draft, search->encoder->goal.guard, report));
    TRY(jk_form_packets(draft, report));
    search->empty_size = draft->file_size;
    if (search->empty_size > cap) return jk_refuse_cap(draft, cap, report);
    double bytes = (double)(cap - search->empty_size) * 0.998 + 1, bits = 8 * bytes / jk_sample_count(draft);

    double next = bits < 1 ? -6 - portable_log2(bits) : -5 - bits;
    const double undershoot = 0.985;
    search->slope = -bytes_response(bits);
    search->trial.scope.kind = TRIAL_SIZE, search->trial.scope.sampled = true;
    TRY(home_in(search, (Aim){bytes * undershoot, -0.12, 0.12, 8}, &next, report));
    search->trial.scope.kind = TRIAL_CODING, search->trial.scope.sampled = false;
    TRY(home_in(search, (Aim){bytes, -0.1, 0.02, 6}, &next, report));
    for (int round = 0; round < 4 && next != search->at; round++) {
        if (draft->file_size <= cap + cap / 1000 && draft->file_size >= cap - cap / 150) break;
        TRY(narrow_search(search, &next, report));
        TRY(home_in(search, (Aim){bytes, -0.007, 0.004, 3}, &next, report));
    }
    return trim_to_cap(search, cap, report);
}

static jet2k_status meet_psnr(Search *search, jet2k_report *report)
{
    double estimate = jk_allowed_error(search->encoder, search->encoder->goal.psnr, true),
           allowed = jk_allowed_error(search->encoder, search->encoder->goal.psnr, false);
    double next = portable_log2(12 * estimate / jk_sample_count(&search->encoder->draft)) / 2;
    search->slope = 1.5;
    search->trial.scope.kind = TRIAL_ERROR, search->trial.scope.sampled = true;
    TRY(home_in(search, (Aim){estimate, -0.05, 0.05, 8}, &next, report));
    search->trial.scope.kind = TRIAL_CODING, search->trial.scope.sampled = false;
    const double margin = 0.025; /* 0.075 dB, either side of the aim */
    Aim aim = {allowed * portable_exp2(-margin), -margin, margin, 8};
    TRY(home_in(search, aim, &next, report));
    aim.tries = 1;
    for (int i = -6; search->latest.miss > margin && search->at > search->finest; i++) {
        next = search->at - ldexp(1, i);
        TRY(home_in(search, aim, &next, report));
    }
    return search->latest.miss > margin ? refuse_psnr(report) : JET2K_OK;
}

jet2k_status jk_finish_ht_blocks(Encoder *encoder, jet2k_report *report)
{
    Draft *draft = &encoder->draft;
    const Goal *goal = &encoder->goal;
    if (goal_needs_search(goal)) {
        Search search;
        TRY(start_search(&search, encoder, report));
        return goal->psnr > 0 ? meet_psnr(&search, report)
                              : meet_size(&search, goal->budget.file_size, report);
    }
    TRY(encoder->ht_ops->code_kept(encoder, report));
    enter_stage(&encoder->workers->watch, TIME_PACKETISE);
    TRY(jk_fit_planes(draft, goal->guard, report));
    return jk_form_packets(draft, report);
}
