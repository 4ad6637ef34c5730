/* gRPC passes objects between threads with atomics that ThreadSanitizer cannot see, since the
 * library is not built with it. These tell it of that order, and are otherwise nothing. */
#ifndef SHAPED_SERVER_HANDOFF_H
#define SHAPED_SERVER_HANDOFF_H

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define HAND_TO_GRPC(object) __tsan_release(object)
#define TAKE_FROM_GRPC(object) __tsan_acquire(object)
#else
#define HAND_TO_GRPC(object) ((void)0)
#define TAKE_FROM_GRPC(object) ((void)0)
#endif

#endif
