/* Handle data: what a resource, a variant or a reference refers to. */
#ifndef SHAPED_INFER_HANDLE_H
#define SHAPED_INFER_HANDLE_H

#include "infer/inference.h"

/* The handle under the facts of the moment. */
const Handle *handle_resolve(Infer *c, const Handle *handle);

/* What a reply shows of a handle. A part's unknown sizes may be DIM_UNKNOWN. */
typedef struct {
  DType dtype;
  Shape shape;
} HandlePart;

typedef struct {
  const HandlePart *parts;
  int part_count;
  bool has_length;
  Dim length;
} HandleView;

HandleView handle_view(Infer *c, const Handle *handle);

#endif
