#include "base/cancel.h"

enum { QUESTION_INTERVAL = 4000000 };

uint64_t jk_question_interval = QUESTION_INTERVAL;

/* Not _Thread_local: in a library that dlopen loaded, its first use aborts if memory is short. */
static pthread_key_t innermost_key;
static atomic_bool has_key; /* from the first call that has a callback */

static void make_key(void) { has_key = !pthread_key_create(&innermost_key, NULL); }

static CancelScope *innermost(void) { return has_key ? pthread_getspecific(innermost_key) : NULL; }

static void set_innermost(CancelScope *scope)
{
    if (has_key) (void)pthread_setspecific(innermost_key, scope);
}

static int outer_call_is_cancelled(void *user)
{
    (void)user;
    return jk_is_cancelled();
}

const jet2k_cancel jk_cancel_of_outer_call = {outer_call_is_cancelled};

void jk_follow_call(CancelScope *scope, CancelScope *call)
{
    *scope = (CancelScope){innermost(), call};
    if (call || scope->outer) set_innermost(scope);
}

void jk_enter_cancel_scope(CancelScope *scope, const jet2k_cancel *cancel)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!cancel || !cancel->requested) {
        jk_follow_call(scope, NULL);
    } else if (cancel->requested == outer_call_is_cancelled) {
        *scope = (CancelScope){innermost()};
    } else {
        pthread_once(&once, make_key);
        jk_follow_call(scope, scope);
        scope->cancel = *cancel;
        jk_is_cancelled();
    }
}

void jk_leave_cancel_scope(const CancelScope *scope)
{
    if (scope->call || scope->outer) set_innermost(scope->outer);
}

CancelScope *jk_cancellable_call(void)
{
    const CancelScope *scope = innermost();
    return scope ? scope->call : NULL;
}

bool jk_is_cancelled(void)
{
    CancelScope *scope = innermost();
    if (!scope || !scope->call) return false;
    if (scope->call != scope || scope->requested) return scope->call->requested;
    if (jk_now() < scope->next_question) return false;
    if (scope->cancel.requested(scope->cancel.user)) {
        scope->requested = true;
        return true;
    }
    /* A slow callback must not take all the time. */
    scope->next_question = jk_now() + jk_question_interval;
    return false;
}

bool jk_wait_and_ask(Monitor *monitor)
{
    const CancelScope *scope = innermost();
    if (!scope || !scope->call || scope->call->requested)
        jk_wait(monitor);
    else
        jk_wait_at_most(monitor, QUESTION_INTERVAL);
    if (!scope) return false;
    jk_unlock(monitor);
    bool cancelled = jk_is_cancelled();
    jk_lock(monitor);
    return cancelled;
}
