#include "load/model.h"

Model load_model(Job *job, const ModelSource *source) {
  if (!source->bytes.size) job_fail(job, STATUS_INVALID_ARGUMENT, "the file is empty");
  return (Model){.format = FORMAT_GRAPH_DEF, .binary = source->bytes, .graph_def = source->bytes};
}
