/* Random blocks go through a plain encoder and must come back exactly, on every instruction set. All buffers
 * have their exact sizes and start with noise, so the sanitizers and the comparisons see any stray access. */
#include "block/ht/ht.h"
#include "ht_blocks.h"
#include "simd/isa.h"

static const HtKernels *const all_kernels[ISA_COUNT] = {EACH_ISA(jk_ht_kernels)};
static const float HALF_STEP = 0.37F;

/* ---- Decoding a group */

typedef struct Run {
    Isa isa;
    HtPrepared prepared[GROUP_BLOCKS];
    uint64_t digest; /* of all output */
    int damaged;     /* blocks */
} Run;

static void check_sample(Run *run, int i, int x, int y, int64_t got, int64_t wanted, const char *path)
{
    const CodedBlock *block = &group.blocks[i];
    run->digest = (run->digest + (uint64_t)got) * 0x9E3779B97F4A7C15U + 1;
    if (got != wanted)
        fail_msg("%s, %s: block %d of %d (%dx%d, %d planes, %d passes) has %lld at (%d, %d), not %lld",
                 jk_isa_name(run->isa), path, i, group.count, block->width, block->height, block->planes,
                 block->passes, (long long)got, x, y, (long long)wanted);
}

static int64_t float_bits(int64_t halves)
{
    float value = (float)halves * HALF_STEP;
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* What a damaged block's coefficient would be if it were in range. Floats order as their bits do. */
static int64_t clamped(int64_t value, CoefficientType type, const CodedBlock *block)
{
    int64_t largest = (int64_t)1 << block->planes;
    if (type != COEFFICIENT_F32) return CLAMP(value, -largest, largest);
    largest = block->passes > 1 ? 4 * largest + block->passes : 2 * largest + 1;
    return (value & INT32_MAX) > float_bits(largest) ? float_bits(largest) : value;
}

static bool holds(CoefficientType type, int planes)
{
    return type == COEFFICIENT_F32 || planes <= 8 * coefficient_size(type) - 2;
}

/* The rows start as zeros, so whatever is written around the block must leave them so. */
static void check_rows(Run *run, int i, CoefficientType type, const uint8_t *rows, size_t pitch)
{
    const CodedBlock *block = &group.blocks[i];
    for (int y = 0; y < (int)align_up(block->height, 2); y++) {
        for (int x = 0; x < (int)align_up(block->width, CURSOR_COLUMNS); x++) {
            int64_t got = load_integer(rows + y * pitch, x, coefficient_size(type)), wanted = 0;
            if (x < block->width && y < block->height) {
                int at = y * block->width + x;
                wanted = !group.valid              ? clamped(got, type, block)
                         : type == COEFFICIENT_F32 ? float_bits(group.halves[i][at])
                                                   : group.mu[i][at];
            }
            check_sample(run, i, x, y, got, wanted, "cursors");
        }
    }
}

/* Up to three blocks side by side, a few rows at a time. */
static void read_with_cursors(Run *run, CoefficientType type, const int *chosen, int count)
{
    size_t size = coefficient_size(type), starts[4] = {0}, quad_rows = 0;
    for (int i = 0; i < count; i++) {
        starts[i + 1] = starts[i] + align_up(group.blocks[chosen[i]].width, CURSOR_COLUMNS) * size;
        quad_rows = MAX(quad_rows, ceil_div(group.blocks[chosen[i]].height, 2));
    }
    size_t pitch = starts[count];
    uint8_t *rows = calloc(2 * quad_rows, pitch);
    HtCursor *cursors = noisy_buffer(pitch / size / CURSOR_COLUMNS * sizeof *cursors);
    int used = 0;
    for (int i = 0; i < count; i++) {
        const CodedBlock *block = &group.blocks[chosen[i]];
        for (int y = 0; y < block->height; y++)
            memset(rows + y * pitch + starts[i], 0x7F, block->width * size);
        used +=
            jk_ht_open_cursors(cursors + used, &run->prepared[chosen[i]], type, rows + starts[i], HALF_STEP);
    }
    assert_int_equal(used, pitch / size / CURSOR_COLUMNS);

    for (size_t y = 0, step; y < quad_rows; y += step) {
        step = random_between(1, 8);
        bool intact =
            jk_ht_read_rows(all_kernels[run->isa], cursors, used, type, (int)step, 2 * y * pitch, pitch);
        assert_true(intact || !group.valid);
    }
    for (int i = 0; i < count; i++) check_rows(run, chosen[i], type, rows + starts[i], pitch);
    free(cursors);
    free(rows);
}

static void read_all_with_cursors(Run *run, CoefficientType type)
{
    for (int next = 0; next < group.count;) {
        int chosen[3], count = 0;
        for (; next < group.count && count < 3; next++)
            if (holds(type, group.blocks[next].planes)) chosen[count++] = next;
        if (count) read_with_cursors(run, type, chosen, count);
    }
}

static void decode_into_buffers(Run *run, void *scratch)
{
    enum { SKIPPED = 5 };
    DecodedBlock out[GROUP_BLOCKS] = {0};
    for (int i = 0; i < group.count; i++) {
        int size = decoded_sample_size(ht_decoded_planes(&group.blocks[i]));
        uint32_t pitch = jk_ht_pitch(&group.blocks[i], size);
        if (i == SKIPPED) continue;
        out[i] = (DecodedBlock){noisy_buffer(pitch * group.blocks[i].height + DECODED_BLOCK_SLACK), pitch,
                                size, true};
    }
    jk_ht_decode(all_kernels[run->isa], run->prepared, group.count, out, scratch);
    for (int i = 0; i < group.count; i++) {
        const CodedBlock *block = &group.blocks[i];
        int64_t largest = ((int64_t)1 << ht_decoded_planes(block)) + 3;
        for (int at = 0; out[i].samples && at < block->width * block->height; at++) {
            int x = at % block->width, y = at / block->width;
            int64_t got =
                load_integer((uint8_t *)out[i].samples + (size_t)y * out[i].pitch, x, out[i].sample_size);
            check_sample(run, i, x, y, got, group.valid ? group.halves[i][at] : CLAMP(got, -largest, largest),
                         "buffers");
        }
        run->damaged += out[i].damaged;
        free(out[i].samples);
    }
}

static Run decode_group(Isa isa)
{
    Run run = {.isa = isa};
    for (int i = 0; i < group.count; i++) {
        fill_with_noise(group.padded[i], BLOCK_PADDING);
        fill_with_noise(group.padded[i] + BLOCK_PADDING + group.blocks[i].size, BLOCK_PADDING);
    }
    void *storage = noisy_buffer(jk_ht_storage_size(group.blocks, group.count));
    void *scratch = noisy_buffer(jk_ht_scratch_size(group.blocks, group.count));
    jk_ht_initialise(all_kernels[isa]);
    jk_ht_prepare(all_kernels[isa], group.blocks, group.count, run.prepared, storage, scratch);
    void *refinement = noisy_buffer(jk_ht_refinement_size(group.blocks, group.count));
    jk_ht_refine(all_kernels[isa], group.blocks, group.count, run.prepared, refinement, scratch);
    decode_into_buffers(&run, scratch);
    free(scratch);
    for (CoefficientType type = COEFFICIENT_I16; type <= COEFFICIENT_I64; type++)
        read_all_with_cursors(&run, type);
    free(storage), free(refinement);
    return run;
}

/* Returns the fewest blocks that any instruction set found damaged. */
static int check_group(void)
{
    int damaged = group.count;
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!jk_isa_usable(isa)) continue;
        Run run = decode_group(isa);
        if (group.valid) {
            assert_int_equal(run.damaged, 0);
        } else {
            Run amid_other_noise = decode_group(isa);
            assert_int_equal(run.digest, amid_other_noise.digest);
            assert_int_equal(run.damaged, amid_other_noise.damaged);
        }
        damaged = MIN(damaged, run.damaged);
    }
    clear_group();
    return damaged;
}

/* ---- The tests */

static void every_shape_comes_back(void **state)
{
    (void)state;
    for (int width = 4; width <= MAX_BLOCK_SIDE; width *= 2) {
        for (int height = 4; width * height <= MAX_BLOCK_AREA; height *= 2) {
            add_random_blocks(random_between(12, GROUP_BLOCKS), width, height, random_between(3, 20));
            check_group();
        }
    }
}

static void every_small_size_comes_back(void **state)
{
    (void)state;
    for (int height = 1; height <= 9; height++) {
        for (int width = 1; width <= 192; width++) {
            add_random_block(width, height, random_between(1, 18));
            if (group.count == 48) check_group();
        }
    }
}

static void every_depth_comes_back(void **state)
{
    (void)state;
    for (int planes = 1; planes <= MAX_PLANES; planes++) {
        add_random_blocks(24, planes % 2 ? 64 : 128, 8, planes);
        add_random_block(64, 64, planes);
        check_group();
    }
}

/* Lanes lose their place at the first u that has an extension, and no later one need look as large. */
static void a_lone_deep_sample_comes_back(void **state)
{
    (void)state;
    enum { WIDTH = 16, HEIGHT = 4 };
    for (int exponent = 26; exponent < 40; exponent++) {
        while (group.count < GROUP_BLOCKS) {
            int64_t samples[WIDTH * HEIGHT];
            for (int i = 0; i < WIDTH * HEIGHT; i++) samples[i] = random_between(-1, 1);
            samples[group.count] = (int64_t)1 << exponent;
            add_samples(samples, (CodedBlock){.width = WIDTH, .height = HEIGHT, .planes = 40, .passes = 1});
        }
        check_group();
    }
}

static void every_group_size_comes_back(void **state)
{
    (void)state;
    for (int count = 1; count <= GROUP_BLOCKS; count++) {
        add_random_blocks(count, 4 << count % 5, 8, 10);
        check_group();
    }
}

static void fewer_rows_come_back(void **state)
{
    (void)state;
    while (group.count < 40) {
        add_random_block(64, random_between(2, 64), 9);
        CodedBlock *block = &group.blocks[group.count - 1];
        if (block->passes == 1) block->height = 2 * random_between(1, block->height / 2);
    }
    check_group();
}

/* A sample in the top left of its quad gives no other quad a context, so every quad below the first row is a
 * MEL event. Alternating events make the longest MEL, bursts after runs the densest, and large samples the
 * longest VLC. */
static void extreme_streams_come_back(void **state)
{
    (void)state;
    enum { ALTERNATING, BURSTS, EVERY_QUAD, PATTERNS };
    static int64_t samples[MAX_BLOCK_AREA];
    for (int width = 4; width <= MAX_BLOCK_SIDE; width *= 4) {
        for (int i = 0; i < 10 * PATTERNS; i++) {
            for (int at = 0; at < MAX_BLOCK_AREA; at++) {
                int x = at % width, y = at / width, quad = y / 2 * width / 2 + x / 2;
                bool wanted = i % PATTERNS == ALTERNATING
                                  ? quad > i && quad % 2
                                  : i % PATTERNS == EVERY_QUAD || quad % (100 + i) > 80;
                samples[at] = wanted && x % 2 == 0 && y % 2 == 0 ? random_sample(UNIFORM, 31, x, y) : 0;
            }
            add_samples(
                samples,
                (CodedBlock){.width = width, .height = MAX_BLOCK_AREA / width, .planes = 31, .passes = 1});
        }
        check_group();
    }
}

/* From one significant sample, SigProp finds nearly all others, each a member through the last, and so takes
 * the most bits that it can. The last group fills every lane. */
static void floods_of_new_samples_come_back(void **state)
{
    (void)state;
    static int64_t samples[MAX_BLOCK_AREA];
    for (int width = 4, count = 8; width <= MAX_BLOCK_SIDE; width *= 2, count += 7) {
        for (int i = 0; i < count; i++) {
            for (int at = 0; at < MAX_BLOCK_AREA; at++)
                samples[at] = random_between(0, 200) < i % 4 ? 0 : i % 5 && random_between(0, 1) ? 1 : -1;
            samples[0] = 2;
            add_samples(samples, (CodedBlock){.width = width,
                                              .height = MAX_BLOCK_AREA / width,
                                              .planes = 1,
                                              .passes = 2 + i % 2,
                                              .style = STYLE_HT | (i % 3 ? 0 : STYLE_CAUSAL)});
        }
        check_group();
    }
}

static void damage_block(int i)
{
    static const uint8_t awkward[] = {0x00, 0x7F, 0x8F, 0x90, 0xFF};
    uint8_t *data = group.padded[i] + BLOCK_PADDING;
    int size = (int)group.blocks[i].size, cleanup = (int)group.lengths[i][0],
        from = random_between(0, size - 1);
    switch (random_between(0, 4)) {
    case 0: data[from] ^= 1 << random_between(0, 7); break;
    case 1: fill_with_noise(data, cleanup - 2); break;
    case 2: memset(data + from, awkward[random_between(0, 4)], random_between(1, size - from)); break;
    case 3: group.blocks[i].planes = random_between(1, group.blocks[i].planes); break;
    default: data[cleanup - 1] = random_between(0, MIN(cleanup / 16, 255)); /* moves the streams' borders */
    }
}

static void damage_stays_in_bounds(void **state)
{
    (void)state;
    int noticed = 0;
    for (int round = 0; round < 54; round++) {
        int width = 4 << round % 9, height = MAX(MAX_BLOCK_AREA / width >> round % 4, 4);
        add_random_blocks(round % 5 ? random_between(8, 40) : 2, width, height,
                          round % 7 ? 8 + round / 3 : MAX_PLANES);
        for (int i = 0; i < group.count; i++) damage_block(i);
        group.valid = false;
        noticed += check_group();
    }
    assert_true(noticed > 100);
}

typedef enum { NO_BYTES, SUFFIX_TOO_SHORT, SUFFIX_TOO_LONG, TOO_DEEP, NO_MAGSGN, OVERHANG, FAULTS } Fault;

static void add_faulty_block(Fault fault)
{
    int64_t samples[8 * 8];
    for (size_t i = 0; i < COUNT_OF(samples); i++) samples[i] = 200;
    int i = group.count;
    add_samples(samples, (CodedBlock){.width = 8, .height = 8, .planes = 8, .passes = 1});
    CodedBlock *block = &group.blocks[i];
    uint8_t *data = group.padded[i] + BLOCK_PADDING, *end = data + block->size;
    uint32_t suffix = 16 * end[-1] + (end[-2] & 15);
    switch (fault) {
    case NO_BYTES: group.lengths[i][0] = block->size = 0; break;
    case SUFFIX_TOO_SHORT: end[-1] = end[-2] = 0; break;
    case SUFFIX_TOO_LONG: end[-1] = 0xF0; break;
    case TOO_DEEP: block->planes--; break;
    case NO_MAGSGN: memmove(data, end - suffix, group.lengths[i][0] = block->size = suffix); break;
    default: block->width--;
    }
}

static void each_fault_is_noticed(void **state)
{
    (void)state;
    for (Fault fault = 0; fault < FAULTS; fault++) {
        for (int companions = 0; companions <= 60; companions += 60) {
            add_faulty_block(fault);
            add_random_blocks(companions, 8, 8, 8);
            group.valid = false;
            assert_int_equal(check_group(), 1);
        }
    }
}

static void check_grouping(const HtKernels *kernels, const CodedBlock *blocks, size_t count)
{
    uint32_t *indices = noisy_buffer(count * sizeof *indices);
    uint64_t *scratch = noisy_buffer(2 * count * sizeof *scratch);
    uint8_t *sizes = noisy_buffer(count), *seen = calloc(count, 1);
    for (size_t i = 0; i < count; i++) indices[i] = (uint32_t)i;
    size_t groups = jk_ht_form_groups(kernels, blocks, indices, count, scratch, sizes), placed = 0;
    for (size_t g = 0; g < groups; g++) {
        CodedBlock members[GROUP_BLOCKS];
        assert_in_range(sizes[g], 1, GROUP_BLOCKS);
        for (int i = 0; i < sizes[g]; i++) {
            assert_false(seen[indices[placed]]++);
            members[i] = blocks[indices[placed++]];
        }
        assert_true(jk_ht_storage_size(members, sizes[g]) < 1 << 20); /* wide and tall blocks stay apart */
    }
    assert_int_equal(placed, count);
    assert_true(groups <= count / GROUP_BLOCKS + 20);
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count; j++)
            if (blocks[indices[i]].width == blocks[indices[j]].width &&
                blocks[indices[i]].height == blocks[indices[j]].height)
                assert_true(indices[i] < indices[j]);
    free(indices), free(scratch), free(sizes), free(seen);
}

static void groups_hold_each_block_once_and_in_order(void **state)
{
    (void)state;
    static CodedBlock blocks[1000];
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        int width = 4 << 2 * random_between(0, 4), height = MAX_BLOCK_AREA / width >> random_between(0, 2);
        blocks[i] =
            (CodedBlock){.width = width - random_between(0, 1), .height = height, .planes = 8, .passes = 1};
    }
    for (Isa isa = 0; isa < ISA_COUNT; isa++)
        for (size_t count = 1; jk_isa_usable(isa) && count <= COUNT_OF(blocks); count *= 10)
            check_grouping(all_kernels[isa], blocks, count);
}

static int reseed(void **state)
{
    (void)state;
    const char *seed = getenv("JET2K_TEST_SEED");
    random_state = seed ? strtoull(seed, NULL, 0) : 1;
    clear_group();
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_shape_comes_back, reseed),
        cmocka_unit_test_setup(every_small_size_comes_back, reseed),
        cmocka_unit_test_setup(every_depth_comes_back, reseed),
        cmocka_unit_test_setup(a_lone_deep_sample_comes_back, reseed),
        cmocka_unit_test_setup(every_group_size_comes_back, reseed),
        cmocka_unit_test_setup(fewer_rows_come_back, reseed),
        cmocka_unit_test_setup(extreme_streams_come_back, reseed),
        cmocka_unit_test_setup(floods_of_new_samples_come_back, reseed),
        cmocka_unit_test_setup(damage_stays_in_bounds, reseed),
        cmocka_unit_test_setup(each_fault_is_noticed, reseed),
        cmocka_unit_test_setup(groups_hold_each_block_once_and_in_order, reseed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
