/* Makes the Nth call of some kind fail. The library has no hook for this: the linker's --wrap diverts its
 * calls to pool.c and system.c, and heap.c stands in front of malloc. */
#ifndef JK_TESTS_FAULT_H
#define JK_TESTS_FAULT_H

#include <stdbool.h>
#include <stdint.h>

typedef enum FaultKind {
    FAULT_HEAP = 1 << 0,  /* malloc and its kin, whoever calls them */
    FAULT_POOL = 1 << 1,  /* working memory, for which the system has no room */
    FAULT_LIMIT = 1 << 2, /* working memory that is over the limit */
    FAULT_THREAD = 1 << 3,
    FAULT_OPEN = 1 << 4,
    FAULT_READ = 1 << 5,
    FAULT_WRITE = 1 << 6,
    FAULT_CLOSE = 1 << 7,
    FAULT_RENAME = 1 << 8,
} FaultKind;

typedef struct Fault {
    unsigned kinds;
    unsigned turn;         /* counting from 0 */
    bool lasts;            /* every later call fails too */
    unsigned visits;       /* if not 0, each place in the code takes only this many turns */
    bool spares_libraries; /* calls from shared libraries take no turns */
    void (*instead)(void); /* if not NULL, this happens and the call goes on */
} Fault;

void arm_fault(Fault fault);
/* Returns whether its turn came. */
bool disarm_fault(void);

/* Whether this call is to fail. If so, errno says why. */
#define FAULT_STRIKES(kind) fault_strikes_at(kind, __builtin_return_address(0))
bool fault_strikes_at(FaultKind kind, const void *place);

/* The heap never has this much. */
enum { TOO_MUCH = 1 << 30 };

/* While set, a spool goes to its file with the first chunk that is full. */
extern bool spools_spill_early;

#define WRAPPER(type, name, ...)     \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

#endif
