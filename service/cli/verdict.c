#include "cli/verdict.h"

#include "cli/format.h"

ExitStatus verdict_status(Shaped__V1__Verdict verdict) {
  if (verdict == SHAPED__V1__VERDICT__YES) return EXIT_FINE;
  return verdict == SHAPED__V1__VERDICT__NO ? EXIT_FINDING : EXIT_CANNOT_TELL;
}

static const char *format_fed_shape(Cli *cli, const Shaped__V1__TensorShape *shape) {
  Buffer text = {.job = cli->job};
  if (!shape || shape->unknown_rank) return "...";
  for (size_t axis = 0; axis < shape->n_dim; axis++) {
    const Shaped__V1__TensorShape__Dim *dim = shape->dim[axis];
    if (axis) buffer_append_byte(&text, ',');
    if (dim->size >= 0)
      buffer_append_integer(&text, dim->size);
    else
      buffer_append_text(&text, *dim->name ? dim->name : "?");
  }
  return buffer_text(&text);
}

const char *format_feeds(Cli *cli, const Shaped__V1__InputShapes *shapes) {
  Buffer text = {.job = cli->job};
  for (size_t i = 0; i < shapes->n_inputs; i++)
    buffer_printf(&text, "%s%s=%s", i ? " " : "", shapes->inputs[i]->name,
                  format_fed_shape(cli, shapes->inputs[i]->shape));
  return shapes->n_inputs ? buffer_text(&text) : "(no inputs)";
}

void add_shapes(Table *table, const char *heading, const Shaped__V1__InputShapes *shapes) {
  Cli *cli = table->cli;
  if (!shapes || !shapes->n_inputs) return;
  table_heading(table, heading);
  for (size_t i = 0; i < shapes->n_inputs; i++) {
    const Shaped__V1__InputShapes__Input *input = shapes->inputs[i];
    TABLE_ROW(table, input->name,
              job_format(cli->job, "%s%s", format_dtype(cli, input->dtype),
                         format_shape(cli, (Sizes){0}, input->shape)));
  }
}
