#include "app/console.h"
#include "commands/commands.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* A device, or else a back end that has none. */
typedef struct Entry {
    const char *backend;
    bool is_device;
    uint32_t index;
    jet2k_device_info info;
    jet2k_report verdict;
} Entry;

static void print_as_text(const Entry *entry)
{
    if (!entry->is_device)
        print_line("%s: not usable: %s", entry->backend, entry->verdict.message);
    else if (entry->verdict.status)
        print_line("%s %u: %s%snot usable: %s", entry->backend, entry->index, entry->info.name,
                   *entry->info.name ? ": " : "", entry->verdict.message);
    else
        print_line("%s %u: %s, %.1f GiB", entry->backend, entry->index, entry->info.name,
                   (double)entry->info.memory / (1 << 30));
}

static void print_as_json(const Entry *entry)
{
    char *name = text_escape(entry->info.name, strlen(entry->info.name));
    json_t *object = allocated(
        json_pack("{ss so? ss? so? sb ss?}", "backend", entry->backend, "device",
                  entry->is_device ? json_integer(entry->index) : NULL, "name", *name ? name : NULL, "memory",
                  entry->info.memory ? json_integer((json_int_t)entry->info.memory) : NULL, "usable",
                  !entry->verdict.status, "reason", entry->verdict.status ? entry->verdict.message : NULL));
    json_dumpf(object, stdout, JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(object);
    free(name);
}

/* Returns whether any is usable. */
static bool list_devices(const Options *options, jet2k_context *context, jet2k_backend backend)
{
    void (*print)(const Entry *entry) = GIVEN(options, JSON) ? print_as_json : print_as_text;
    Entry entry = {jet2k_backend_name(backend)};
    uint32_t count;
    if (jet2k_count_devices(backend, &count, &entry.verdict)) {
        print(&entry);
        return false;
    }
    bool usable = false;
    entry.is_device = true;
    for (uint32_t i = 0; i < (GIVEN(options, DEVICE) ? 1 : count); i++) {
        entry.index = options->device + i;
        usable |= !jet2k_check_device(context, backend, entry.index, &entry.info, &entry.verdict);
        print(&entry);
    }
    return usable;
}

static ExitCode run_devices(const Options *options, jet2k_context *context)
{
    if (names_a_gpu(options))
        return list_devices(options, context, options->backend) ? EXIT_DONE : EXIT_FAILED;
    for (jet2k_backend backend = JET2K_BACKEND_CUDA; jet2k_backend_name(backend); backend++)
        list_devices(options, context, backend);
    return EXIT_DONE;
}

const Command devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the usable GPUs, and say why the others are not",
    .details = "Each device is opened and given a small known-answer test. --backend and --device\n"
               "narrow the list.\n\n"
               "Exit status: 0; or 1 if --backend names a GPU back end that has no usable device; 2 for\n"
               "wrong usage.\n",
    .options = OPTION(JSON),
    .run = run_devices,
};
