/* `shaped serve`. */
#ifndef SHAPED_SERVER_SERVE_H
#define SHAPED_SERVER_SERVE_H

/* Takes the arguments from "serve" on, runs until a signal, and returns the exit status. */
int serve_main(int argc, char **argv);

#endif
