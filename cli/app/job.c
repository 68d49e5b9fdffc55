#include "app/job.h"

#include "app/console.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const char *job_name(const Job *job) { return strcmp(job->input, "-") == 0 ? "standard input" : job->input; }

/* Takes ownership of `cause`. */
static void worsen(Job *job, Outcome outcome, char *cause)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool is_worse = outcome > job->outcome;
    free(is_worse ? job->cause : cause);
    if (is_worse) job->cause = cause, job->outcome = outcome;
    pthread_mutex_unlock(&lock);
}

bool job_fail(Job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    worsen(job, OUTCOME_FAILED, text_vformat(format, arguments));
    va_end(arguments);
    return false;
}

void job_warn(const Job *job, const char *format, ...)
{
    if (GIVEN(job->options, QUIET) || job->outcome == OUTCOME_FAILED) return;
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    print_message("%s: warning: %s", job_name(job), text);
    free(text);
}

bool job_accept(Job *job, const jet2k_report *report)
{
    if (report->status != JET2K_OK) job->status = report->status;
    if (report->status != JET2K_OK && report->status != JET2K_PARTIAL)
        return job_fail(job, "%s", report->message);
    for (uint32_t rest = report->warnings & ~job->warnings; rest; rest &= rest - 1)
        job_warn(job, "%s", jet2k_warning_text((jet2k_warning)(rest & -rest)));
    job->warnings |= report->warnings;
    if (report->status == JET2K_PARTIAL) worsen(job, OUTCOME_PARTIAL, text_format("%s", report->message));
    return true;
}

void job_print_cause(const Job *job)
{
    if (job->cause)
        print_message("%s: %s%s", job_name(job), job->outcome == OUTCOME_PARTIAL ? "partial picture: " : "",
                      job->cause);
}

void job_free(Job *job)
{
    free(job->input);
    free(job->output);
    free(job->cause);
}
