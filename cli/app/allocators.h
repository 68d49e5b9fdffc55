/* When memory runs out, jansson leaves values out and lcms2 changes colours or crashes, and neither says so.
 */
#ifndef CLI_ALLOCATORS_H
#define CLI_ALLOCATORS_H

/* Makes that end the program instead. Call before any thread starts. */
void install_allocators(void);

#endif
