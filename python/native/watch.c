/* Ends a long call when a signal handler raises, or when the object given as `cancel` is set. */
#include "native.h"

#include <fenv.h>
#include <pthread.h>
#include <time.h>

/* Taking the GIL from a busy thread costs 5 ms, and holds that thread up. */
enum { NANOSECONDS_BETWEEN_LOOKS = 50000000 };

static unsigned long main_thread;
static Watch *main_watch; /* the innermost; only the main thread uses it */

static int note_main_thread(void *Py_UNUSED(unused))
{
    main_thread = PyThread_get_thread_ident();
    return 0;
}

static bool is_main_thread(void) { return PyThread_get_thread_ident() == main_thread; }

static void note_main_thread_after_fork(void)
{
    if (!is_main_thread()) main_watch = NULL;
    note_main_thread(NULL);
}

/* Pending calls run on the thread that signal handlers do. */
void find_main_thread(void)
{
    Py_AddPendingCall(note_main_thread, NULL);
    pthread_atfork(NULL, NULL, note_main_thread_after_fork);
}

bool is_inside_a_call(void) { return is_main_thread() && main_watch; }

void stop_main_call(PyObject *error)
{
    if (is_inside_a_call() && !main_watch->error) main_watch->error = Py_NewRef(error);
}

static bool check_event(PyObject *event)
{
    if (!event) return true;
    PyObject *answer = PyObject_CallMethod(event, "is_set", NULL);
    int is_set = answer ? PyObject_IsTrue(answer) : -1;
    Py_XDECREF(answer);
    if (is_set > 0) PyErr_SetString(cancelled_error, "the call was cancelled");
    return is_set == 0;
}

static void run_python(Watch *watch)
{
    fenv_t library_mode; /* it flushes tiny floats to zero */
    fegetenv(&library_mode);
    fesetenv(FE_DFL_ENV);
    PyEval_RestoreThread(watch->paused);
    if (PyErr_CheckSignals() || !check_event(watch->event)) {
        PyObject *earlier = watch->error;
        watch->error = take_exception();
        Py_XDECREF(earlier);
    }
    PyEval_SaveThread();
    fesetenv(&library_mode);
}

static void sleep_for_ever(void *Py_UNUSED(unused))
{
    for (;;) pause();
}

/* At exit, Python ends a daemon thread that wants the GIL. But the library's threads use its stack. */
static void run_python_or_sleep(Watch *watch)
{
    pthread_cleanup_push(sleep_for_ever, NULL);
    run_python(watch);
    pthread_cleanup_pop(false);
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static int look(void *user)
{
    Watch *watch = user;
    if (!watch->error && now() - watch->last_look >= NANOSECONDS_BETWEEN_LOOKS) {
        run_python_or_sleep(watch);
        watch->last_look = now();
    }
    return watch->error != NULL;
}

bool begin_watch(Watch *watch, jet2k_cancel *cancel)
{
    *watch = (Watch){.event = cancel->user, .is_main = is_main_thread()};
    if (!check_event(watch->event)) return false;
    if (watch->event || watch->is_main) *cancel = (jet2k_cancel){look, watch}, watch->last_look = now();
    if (watch->is_main) watch->outer = main_watch, main_watch = watch;
    watch->paused = leave_python();
    return true;
}

bool end_watch(Watch *watch)
{
    return_to_python(watch->paused);
    if (watch->is_main) main_watch = watch->outer;
    if (!watch->error) return true;
    PyErr_Restore(PyObject_Type(watch->error), watch->error, PyException_GetTraceback(watch->error));
    return false;
}
