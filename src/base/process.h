#ifndef JK_PROCESS_H
#define JK_PROCESS_H

/* As getpid, without its system call, which would be a sixth of the time that opening a file takes. */
int jk_process_id(void);

#endif
