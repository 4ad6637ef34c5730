/* An inference as a picture, and the documents that show one. */
#ifndef SHAPED_VIEW_VIEW_H
#define SHAPED_VIEW_VIEW_H

#include "infer/inference.h"
#include "shaped/v1/view.pb-c.h"

typedef Shaped__V1__Picture Picture;

Picture *picture_of(Infer *c, Span title);

void write_page(Buffer *out, const Picture *picture);
void write_dot(Buffer *out, const Picture *picture);

#endif
