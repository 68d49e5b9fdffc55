/* A zlib stream, made by ISA-L from pieces that threads compress side by side. The bytes are the same for any
 * number of threads. */
#ifndef CLI_DEFLATER_H
#define CLI_DEFLATER_H

#include "app/job.h"

typedef struct Deflater Deflater;

/* Gets the stream in order, on the thread that feeds the deflater. Returns false to stop. */
typedef bool (*DeflatedConsumer)(void *user, const uint8_t *data, size_t size);

/* Takes the threads of a job in a batch. NULL if it has failed the job. */
Deflater *deflater_create(Job *job, DeflatedConsumer consume, void *user);
/* These two return false if the consumer did, and then only deflater_destroy may follow. */
bool deflater_write(Deflater *deflater, const uint8_t *data, size_t size);
bool deflater_finish(Deflater *deflater);
void deflater_destroy(Deflater *deflater); /* NULL is ignored */

#endif
