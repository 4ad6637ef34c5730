#include "cli/feeds.h"

#include <ctype.h>

#include "cli/format.h"
#include "cli/tensor_value.h"

static bool is_identifier(const char *text) {
  if (!*text || isdigit((unsigned char)*text)) return false;
  while (isalnum((unsigned char)*text) || *text == '_') text++;
  return !*text;
}

/* Shapes get pasted from elsewhere, so "[batch, 3]" and "(None, 3,)" are taken too. */
static Shaped__V1__TensorShape *parse_shape(Cli *cli, const char *what, char *text) {
  size_t length = strlen(text), rank;
  if ((*text == '[' && text[length - 1] == ']') || (*text == '(' && text[length - 1] == ')')) {
    text[length - (length > 3 && text[length - 2] == ',' ? 2 : 1)] = '\0';
    text++;
  }
  bool unknown_rank = !strcmp(text, "...");
  char **parts = split_list(cli, unknown_rank ? "" : text, &rank);
  Shaped__V1__TensorShape *shape = new_shape(cli, NEW(cli->job, int64_t, rank + 1), rank);
  shape->unknown_rank = unknown_rank;
  for (size_t i = 0; i < rank; i++) {
    Shaped__V1__TensorShape__Dim *dim = shape->dim[i];
    if (parse_integer(parts[i], &dim->size) && dim->size >= -1) continue;
    dim->size = -1;
    if (!strcmp(parts[i], "?") || !strcmp(parts[i], "None")) continue;
    if (!is_identifier(parts[i]))
      cli_usage_error(cli, "%s: '%s' is not a size, a name or ?", what, parts[i]);
    dim->name = parts[i];
  }
  return shape;
}

static const Shaped__V1__TensorProperties *find_tensor(const Shaped__V1__InferResponse *reply,
                                                       const char *name, const char *node,
                                                       size_t output) {
  for (size_t i = 0; reply->n_signatures && i < reply->signatures[0]->n_inputs; i++)
    if (!strcmp(reply->signatures[0]->inputs[i]->name, name))
      return reply->signatures[0]->inputs[i]->properties;
  for (size_t i = 0; i < reply->n_nodes; i++) {
    const Shaped__V1__NodeProperties *found = reply->nodes[i];
    if (!found->scope && !strcmp(found->name, node) && output < found->n_outputs)
      return found->outputs[output];
  }
  return NULL;
}

/* A literal has no dtype of its own, so the graph is asked: once, for all the literals. */
static Shaped__V1__DataType dtype_in_graph(Cli *cli, const Shaped__V1__InferRequest *request,
                                           const Shaped__V1__InferResponse **unfed_reply,
                                           const char *name) {
  if (!*unfed_reply) {
    Shaped__V1__Options options = *request->options;
    options.omit_bodies = options.omit_inputs = true;
    options.distrust_feeds = false;
    Shaped__V1__InferRequest unfed = *request;
    unfed.options = &options;
    unfed.n_feeds = 0;
    *unfed_reply = cli_call(cli, METHOD_INFER_STATIC, &unfed);
  }
  char *node = job_text(cli->job, span_of(name)), *colon = strrchr(node, ':');
  int64_t output = 0;
  if (colon && parse_integer(colon + 1, &output)) *colon = '\0';
  const Shaped__V1__TensorProperties *tensor =
      find_tensor(*unfed_reply, name, node, (size_t)output);
  if (!tensor) return DT(INVALID);
  if (tensor->dtype == DT(RESOURCE))
    return tensor->n_handle_data ? tensor->handle_data[0]->dtype : DT(INVALID);
  return tensor->dtype % REF_OFFSET; /* A reference is fed as what it refers to. */
}

/* "FILE.npy" or "DTYPE:LITERAL"; NULL for anything else. */
static Shaped__V1__Tensor *parse_typed_value(Cli *cli, const char *what, const char *text) {
  const char *colon = strchr(text, ':'), *dot = strrchr(text, '.');
  Shaped__V1__DataType dtype = colon ? parse_dtype((Span){text, (size_t)(colon - text)}) : 0;
  if (dtype) return tensor_from_literal(cli, what, dtype, colon + 1);
  return dot && !strcmp(dot, ".npy") ? tensor_from_npy(cli, text) : NULL;
}

void add_feeds_and_hints(Cli *cli, Shaped__V1__InferRequest *request) {
  request->feeds = NEW(cli->job, Shaped__V1__Feed *, cli->arguments.count + 1);
  request->hints = NEW(cli->job, Shaped__V1__Feed *, cli->arguments.count + 1);
  const Shaped__V1__InferResponse *unfed_reply = NULL;
  for (size_t i = 0; i < cli->arguments.count; i++) {
    const char *option = cli->arguments.items[i].option->name;
    bool is_hint = !strcmp(option, "hint"), is_value = !strcmp(option, "value");
    if (!is_hint && !is_value && strcmp(option, "feed") != 0) continue;

    Shaped__V1__Feed *feed = NEW_MESSAGE(cli, shaped__v1__feed);
    char *text;
    feed->tensor = split_assignment(cli, option, cli->arguments.items[i].value, &text);
    const char *what = job_format(cli->job, "--%s %s", option, feed->tensor);
    feed->value = parse_typed_value(cli, what, text);
    if (!feed->value && is_value)
      feed->value = tensor_from_literal(
          cli, what, dtype_in_graph(cli, request, &unfed_reply, feed->tensor), text);
    feed->shape = feed->value ? feed->value->tensor_shape : parse_shape(cli, what, text);
    if (is_hint)
      request->hints[request->n_hints++] = feed;
    else
      request->feeds[request->n_feeds++] = feed;
  }
}
