/* A function on a stack of its own, which can pause and let the thread that resumed it go on. */
#ifndef JK_FIBER_H
#define JK_FIBER_H

#include "base/memory.h"

typedef struct Fiber Fiber;

/* It starts when it is first resumed, and must never recurse deeply or call out of the library. NULL on
 * failure. */
Fiber *jk_new_fiber(void (*run)(void *argument), void *argument, Memory *memory, jet2k_report *report);
void jk_free_fiber(Fiber *fiber, Memory *memory);

/* Always from the same thread. Returns false when the function has returned, and true when it has paused. */
bool jk_resume_fiber(Fiber *fiber);
void jk_pause_fiber(Fiber *fiber);

#endif
