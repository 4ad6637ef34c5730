/* Server reflection, v1 and v1alpha, from the descriptors that the build embeds. */
#ifndef SHAPED_SERVER_REFLECTION_H
#define SHAPED_SERVER_REFLECTION_H

#include "server/rpc.h"

extern const Handler reflection_handler;

#endif
