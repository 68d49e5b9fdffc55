#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "state.h"

State state;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int lock_state(void) { return pthread_mutex_lock(&lock); }

void unlock_state(const int *unused)
{
    (void)unused;
    pthread_mutex_unlock(&lock);
}

typedef struct Value {
    const char *name;
    int64_t *value, initial;
} Value;

#define LIST_VALUE(name, initial) {#name, &state.name, initial},

static int64_t *find_value(const char *name)
{
    static const Value values[] = {SETTINGS_AND_TOTALS(LIST_VALUE) LIVE_COUNTS(LIST_VALUE)};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (!strcmp(name, values[i].name)) return values[i].value;
    (void)fprintf(stderr, "the stand-in driver has no value named %s\n", name);
    abort();
}

void standin_set(const char *name, int64_t value)
{
    LOCK_UNTIL_RETURN();
    *find_value(name) = value;
}

int64_t standin_get(const char *name)
{
    LOCK_UNTIL_RETURN();
    return *find_value(name);
}

__attribute__((constructor)) void standin_reset(void)
{
    static const Value values[] = {SETTINGS_AND_TOTALS(LIST_VALUE)};
    LOCK_UNTIL_RETURN();
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        char variable[64];
        (void)snprintf(variable, sizeof variable, "STANDIN_%s", values[i].name);
        for (char *c = variable; *c; c++) *c = (char)toupper(*c);
        const char *text = getenv(variable);
        *values[i].value = text ? strtoll(text, NULL, 0) : values[i].initial;
    }
    discount_allocations();
}
