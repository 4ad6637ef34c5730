/* The values of the options that were given. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/command.h"

char *cli_value(const Cli *cli, const char *name) {
  for (size_t i = cli->arguments.count; i--;)
    if (!strcmp(cli->arguments.items[i].option->name, name)) return cli->arguments.items[i].value;
  return NULL;
}

bool cli_has(const Cli *cli, const char *name) { return cli_value(cli, name) != NULL; }

char **cli_values(Cli *cli, const char *name, size_t *count) {
  char **values = NEW(cli->job, char *, cli->arguments.count + 1);
  *count = 0;
  for (size_t i = 0; i < cli->arguments.count; i++)
    if (!strcmp(cli->arguments.items[i].option->name, name))
      values[(*count)++] = cli->arguments.items[i].value;
  return values;
}

/* What a suffix multiplies by; 0 if it is none. */
static double unit_of(const char *suffix) {
  static const char prefixes[] = "KMGT";
  if (!*suffix || !strcasecmp(suffix, "B")) return 1;
  const char *prefix = strchr(prefixes, toupper((unsigned char)*suffix++));
  double base = !*suffix || !strcasecmp(suffix, "iB") ? 1024 : !strcasecmp(suffix, "B") ? 1000 : 0;
  if (!prefix) return 0;
  double unit = base;
  while (prefix-- > prefixes) unit *= base;
  return unit;
}

uint64_t cli_amount(Cli *cli, const char *name, uint64_t otherwise) {
  const char *text = cli_value(cli, name);
  if (!text) return otherwise;
  char *suffix;
  double amount = strtod(text, &suffix);
  amount *= unit_of(suffix + (*suffix == ' '));
  if (!isdigit((unsigned char)*text) || !(amount >= 1 && amount < 0x1p63))
    cli_usage_error(cli, "--%s needs a positive amount, such as 1000 or 512MiB, not '%s'", name,
                    text);
  return (uint64_t)amount;
}

bool parse_integer(const char *text, int64_t *value) {
  char *end;
  errno = 0;
  *value = strtoll(text, &end, 10);
  return end != text && !*end && !errno;
}

char **split_list(Cli *cli, const char *text, size_t *count) {
  char *rest = job_text(cli->job, span_of(text + strspn(text, " ")));
  char **parts = NEW(cli->job, char *, strlen(rest) + 1);
  *count = 0;
  for (rest = *rest ? rest : NULL; rest;) {
    char *part = strsep(&rest, ",");
    part += strspn(part, " ");
    for (size_t end = strlen(part); end && part[end - 1] == ' ';) part[--end] = '\0';
    parts[(*count)++] = part;
  }
  return parts;
}

char *split_assignment(Cli *cli, const char *option, const char *text, char **value) {
  *value = job_text(cli->job, span_of(text));
  char *name = strsep(value, "=");
  if (!*value || !*name) cli_usage_error(cli, "--%s needs NAME=..., not '%s'", option, text);
  return name;
}
