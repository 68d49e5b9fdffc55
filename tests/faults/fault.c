#include "fault.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_PLACES = 1021 };

static Fault fault;
static atomic_uint armed_kinds, turns;
static struct {
    _Atomic(const void *) address;
    atomic_uint visits;
} places[MOST_PLACES];

void arm_fault(Fault new_fault)
{
    fault = new_fault;
    turns = 0;
    if (fault.visits) memset(places, 0, sizeof places);
    armed_kinds = fault.kinds;
}

bool disarm_fault(void)
{
    armed_kinds = 0;
    return turns > fault.turn;
}

static unsigned earlier_visits(const void *place)
{
    for (size_t i = (uintptr_t)place % MOST_PLACES;; i = (i + 1) % MOST_PLACES) {
        const void *found = NULL;
        if (atomic_compare_exchange_strong(&places[i].address, &found, place) || found == place)
            return places[i].visits++;
    }
}

static int error_of(FaultKind kind)
{
    switch (kind) {
    case FAULT_THREAD: return EAGAIN;
    case FAULT_OPEN: return EMFILE;
    case FAULT_READ: return EIO;
    case FAULT_WRITE: return ENOSPC;
    case FAULT_CLOSE: return EDQUOT;
    case FAULT_RENAME: return EPERM;
    default: return ENOMEM;
    }
}

bool fault_strikes_at(FaultKind kind, const void *place)
{
    extern const char __executable_start[], etext[];
    if (!(armed_kinds & kind)) return false;
    if (fault.spares_libraries && ((const char *)place < __executable_start || (const char *)place > etext))
        return false;
    if (turns <= fault.turn && fault.visits && earlier_visits(place) >= fault.visits) return false;
    unsigned turn = turns++;
    if (turn < fault.turn || (turn > fault.turn && !fault.lasts)) return false;
    if (fault.instead) return fault.instead(), false;
    errno = error_of(kind);
    return true;
}
