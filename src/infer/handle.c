#include "infer/handle.h"

const Handle *handle_resolve(Infer *c, const Handle *handle) {
  (void)c;
  return handle;
}

HandleView handle_view(Infer *c, const Handle *handle) {
  (void)c, (void)handle;
  return (HandleView){0};
}
