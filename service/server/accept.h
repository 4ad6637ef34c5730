/* gRPC 1.51 stops listening for good at the first accept4 that fails, as it does when the process
 * is out of file descriptors. It offers no hook, so the program has an accept4 of its own, which
 * hangs up on the connections that there is no descriptor for. */
#ifndef SHAPED_SERVER_ACCEPT_H
#define SHAPED_SERVER_ACCEPT_H

/* Sets aside the descriptor that hanging up takes. */
void accept_prepare(void);

#endif
