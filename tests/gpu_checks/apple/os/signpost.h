/* As Metal/Metal.h. A name and a format must be literals. */
#include <stdint.h>

typedef struct os_log_s *os_log_t;
typedef uint64_t os_signpost_id_t;

#define OS_LOG_CATEGORY_POINTS_OF_INTEREST "PointsOfInterest"
os_log_t os_log_create(const char *subsystem, const char *category);

__attribute__((format(os_log, 4, 5))) void signpost(os_log_t log, os_signpost_id_t range, const char *name,
                                                    const char *format, ...);
#define os_signpost_interval_begin(log, range, name, ...) signpost(log, range, "" name, "" __VA_ARGS__)
#define os_signpost_interval_end(log, range, name) signpost(log, range, "" name, "end")
