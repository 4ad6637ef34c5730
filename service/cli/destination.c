#include "cli/destination.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/files.h"

const Option destination_options[] = {
    {"output", "OUT", "a file; - for standard output; or, for a SavedModel's folder, a folder",
     'o'},
    {"in-place", NULL, "replace the input"},
    {"dry-run", NULL, "report, and write nothing"},
    {0}};

static bool has_extension(const char *path) {
  const char *slash = strrchr(path, '/');
  return strchr(slash ? slash : path, '.');
}

static const char *path_in_place(Cli *cli, const char *input) {
  const char *extension = strrchr(input, '.');
  if (!strcmp(input, "-")) cli_usage_error(cli, "--in-place needs a file, not standard input");
  static const char *const not_binary[] = {".pbtxt", ".prototxt", ".textproto", ".txtpb",
                                           ".txt",   ".json",     ".gz"};
  for (size_t i = 0; extension && i < COUNT_OF(not_binary); i++)
    if (!strcmp(extension, not_binary[i]))
      cli_fail(cli, "the result is binary protobuf, which %s should not hold; use -o", input);
  return input;
}

Destination destination_of(Cli *cli) {
  const char *input = cli_find_graph(cli, cli->operands[0]), *path = cli_value(cli, "output");
  bool in_place = cli_has(cli, "in-place");
  if (cli_has(cli, "dry-run")) return (Destination){0};
  if (!path && !in_place) cli_usage_error(cli, "give -o OUT, --in-place or --dry-run");
  if (!path) return (Destination){path_in_place(cli, input)};
  if (!strcmp(path, "-")) {
    if (isatty(STDOUT_FILENO)) cli_fail(cli, "the result is binary; it is not for a terminal");
    if (cli_has(cli, "json")) cli_usage_error(cli, "-o - and --json both need standard output");
    return (Destination){path, .is_stdout = true};
  }
  if (is_folder(cli->operands[0])) {
    if (access(path, F_OK) && !has_extension(path))
      return (Destination){path, dirname(job_text(cli->job, span_of(input)))};
    if (is_folder(path)) path = job_format(cli->job, "%s/saved_model.pb", path);
  }
  if (!in_place && same_file(path, input))
    cli_fail(cli, "%s is the input; give --in-place to replace it", path);
  return (Destination){path};
}

typedef struct {
  Cli *cli;
  Destination destination;
  Span graph;
  char *draft;
  FTS *walk;
} Copy;

/* The graph is written anew, and its fingerprint would be false. */
static bool is_left_behind(const FTSENT *entry) {
  return entry->fts_level == 1 && (!strncmp(entry->fts_name, "saved_model.pb", 14) ||
                                   !strcmp(entry->fts_name, "fingerprint.pb"));
}

static void copy_entry(Copy *copy, FTSENT *entry) {
  Cli *cli = copy->cli;
  const char *target = job_format(cli->job, "%s/%s", copy->draft,
                                  entry->fts_path + strlen(copy->destination.source_folder));
  if (entry->fts_errno)
    cli_fail(cli, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
  if (entry->fts_info == FTS_F && !is_left_behind(entry))
    cli_write_file(cli, target, cli_read_file(cli, entry->fts_path));
  if (entry->fts_info != FTS_D || !entry->fts_level) return;
  if (same_file(entry->fts_path, copy->draft))
    fts_set(copy->walk, entry, FTS_SKIP);
  else if (mkdir(target, 0777))
    cli_fail(cli, "cannot write %s: %s", target, strerror(errno));
}

static void fill_and_publish(Job *job, void *context) {
  Copy *copy = context;
  const Destination *to = &copy->destination;
  char *roots[] = {job_text(job, span_of(to->source_folder)), NULL};
  if (!(copy->walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL)))
    cli_fail(copy->cli, "cannot read %s: %s", to->source_folder, strerror(errno));
  for (FTSENT *entry; (entry = fts_read(copy->walk));) copy_entry(copy, entry);
  cli_write_file(copy->cli, job_format(job, "%s/saved_model.pb", copy->draft), copy->graph);
  if (chmod(copy->draft, default_mode(0777)) || rename(copy->draft, to->path))
    cli_fail(copy->cli, "cannot write %s: %s", to->path, strerror(errno));
}

static void remove_tree(char *folder) {
  FTS *walk = fts_open((char *[]){folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
  if (!walk) return;
  for (FTSENT *entry; (entry = fts_read(walk));)
    if (entry->fts_info != FTS_D) remove(entry->fts_path);
  fts_close(walk);
}

static void write_folder(Cli *cli, Destination destination, Span graph) {
  Copy copy = {cli, destination, graph,
               job_format(cli->job, "%s.XXXXXX", without_last_slashes(cli, destination.path))};
  if (!mkdtemp(copy.draft)) cli_fail(cli, "cannot write %s: %s", destination.path, strerror(errno));
  Status status = job_try(cli->job, fill_and_publish, &copy);
  if (copy.walk) fts_close(copy.walk);
  if (status == STATUS_OK) return;
  remove_tree(copy.draft);
  job_fail_again(cli->job);
}

void destination_write(Cli *cli, Destination destination, ProtobufCBinaryData *graph) {
  Span bytes = {(const char *)graph->data, graph->len};
  if (destination.source_folder)
    write_folder(cli, destination, bytes);
  else if (destination.path)
    cli_write_file(cli, destination.path, bytes);
  *graph = (ProtobufCBinaryData){0};
}
