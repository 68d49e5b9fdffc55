/* Stopping a long call. A thread carries the call that it works for, so any loop can look, and fail with
 * JET2K_ERROR_CANCELLED as it would for lack of memory. Only the calling thread asks the user. */
#ifndef JK_CANCEL_H
#define JK_CANCEL_H

#include "base/monitor.h"
#include "base/report.h"

/* Scopes nest on a thread's stack. */
typedef struct CancelScope {
    struct CancelScope *outer;
    struct CancelScope *call; /* itself on the thread that asks; NULL if nobody can cancel */
    jet2k_cancel cancel;
    uint64_t next_question;
    atomic_bool requested;
} CancelScope;

/* The least nanoseconds between two questions. Tests set it to 0, and are then asked at every look. */
extern uint64_t jk_question_interval;

/* For a public call that the library makes as a part of another. */
extern const jet2k_cancel jk_cancel_of_outer_call;

/* Asks at once. With no callback or a NULL `cancel`, what follows is shielded from any outer call's. */
void jk_enter_cancel_scope(CancelScope *scope, const jet2k_cancel *cancel);
/* For work that obeys what jk_cancellable_call gave, and never asks. */
void jk_follow_call(CancelScope *scope, CancelScope *call);
void jk_leave_cancel_scope(const CancelScope *scope);
CancelScope *jk_cancellable_call(void); /* or NULL */

/* May run the user's code. Once it is true, it stays so. */
bool jk_is_cancelled(void);

/* As jk_wait, but returns early when it has asked. Returns whether the call is cancelled. */
bool jk_wait_and_ask(Monitor *monitor);

static inline jet2k_status fail_as_cancelled(jet2k_report *report)
{
    return FAIL(report, JET2K_ERROR_CANCELLED, "the call was cancelled");
}

static inline jet2k_status check_cancel(jet2k_report *report)
{
    return UNLIKELY(jk_is_cancelled()) ? fail_as_cancelled(report) : JET2K_OK;
}

/* For short turns of a loop: looks only where `done` and `more` units of work pass a multiple of `step`. */
static inline jet2k_status check_cancel_every(uint64_t step, uint64_t done, uint64_t more,
                                              jet2k_report *report)
{
    return LIKELY(done % step + more < step) ? JET2K_OK : check_cancel(report);
}

#endif
