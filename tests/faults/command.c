/* The jet2k command, from its own objects, run in a child for each line that it reads:
 *
 *     KINDS TURN LASTS VISITS SPARES_LIBRARIES SIGNAL SHRINKS
 *
 * With a SIGNAL, that is sent in place of the failure; with SHRINKS, the file "in" is cut to so many bytes.
 * The child's output goes to "../stdout" and "../stderr". The answer is a line with its
 * wait status, and whether the turn came. */
#include "fault.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int signal_number;
static long shrunk_size;
static bool *struck; /* shared with the parent */

static void send_signal(void)
{
    enum { TIME_TO_DIE_US = 5000 };
    *struck = true;
    kill(getpid(), signal_number);
    usleep(TIME_TO_DIE_US);
}

static void shrink_input(void)
{
    if (truncate("in", shrunk_size)) abort();
}

static void tell_parent(void) { *struck = disarm_fault(); }

static void redirect(int descriptor, const char *path)
{
    int opened = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (opened < 0 || dup2(opened, descriptor) < 0 || close(opened)) abort();
}

WRAPPER(int, main, int argc, char **argv)
{
    /* Loading these would take the first turns of every run that needs them. */
    if (!dlopen(ISAL_FILE, RTLD_LAZY) || !dlopen(LCMS2_FILE, RTLD_LAZY) || !dlopen(TIFF_FILE, RTLD_LAZY))
        abort();
    struck = mmap(NULL, sizeof *struck, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (char line[100] = ""; read(STDIN_FILENO, line, sizeof line - 1) > 0;) {
        char *next = line;
        Fault fault = {0};
        fault.kinds = strtol(next, &next, 10);
        fault.turn = strtol(next, &next, 10);
        fault.lasts = strtol(next, &next, 10);
        fault.visits = strtol(next, &next, 10);
        fault.spares_libraries = strtol(next, &next, 10);
        signal_number = strtol(next, &next, 10);
        shrunk_size = strtol(next, &next, 10);
        fault.instead = signal_number ? send_signal : shrunk_size ? shrink_input : NULL;
        *struck = true; /* unless it lives to say otherwise */
        int status = 0;
        if (fork() == 0) {
            signal(SIGINT, SIG_DFL); /* a shell starts a background job with it ignored */
            redirect(STDOUT_FILENO, "../stdout");
            redirect(STDERR_FILENO, "../stderr");
            atexit(tell_parent);
            arm_fault(fault);
            return __real_main(argc, argv);
        }
        if (wait(&status) < 0) return EXIT_FAILURE;
        dprintf(STDOUT_FILENO, "%d %d\n", status, *struck);
    }
    return EXIT_SUCCESS;
}
