#include "server/config.h"

#include <ctype.h>
#include <grpc/support/alloc.h>
#include <grpc/support/string_util.h>
#include <jansson.h>
#include <stdlib.h>
#include <strings.h>

#include "server/files.h"
#include "server/machine.h"

typedef enum { TEXT, LIST, SWITCH, LEVEL, COUNT, SIZE, TIME } Kind;

typedef struct {
  const char *name, *placeholder;
  Kind kind;
  size_t offset;
  const char *help;
  size_t least, most;
  const char *range;
} Setting;

#define AT(field) offsetof(Config, field)
#define ANY_SIZE 1, 1024 * GIB, "1 byte to 1024GiB"
#define MESSAGE_SIZE 1, 2 * GIB, "1 byte to 2GiB"
#define ANY_COUNT 1, 1000000000, "1 to 1000000000"
#define ANY_TIME 0, 24 * 3600 * 1000, "0 to 24h"
#define SOME_TIME 1, 24 * 3600 * 1000, "1ms to 24h"
#define UNSET SIZE_MAX

static const Setting settings[] = {
    {"config", "FILE", TEXT, AT(file), "a JSON object of these settings"},
    {"listen", "ADDRESS", LIST, AT(listen), "HOST:PORT or unix:PATH; repeatable (127.0.0.1:50051)"},
    {"allow-plaintext", "", SWITCH, AT(allow_plaintext), "listen beyond loopback without TLS"},
    {"tls-cert", "FILE", TEXT, AT(tls_cert), "the certificate chain, in PEM"},
    {"tls-key", "FILE", TEXT, AT(tls_key), "its private key"},
    {"tls-client-ca", "FILE", TEXT, AT(tls_client_ca), "require client certificates from this CA"},
    {"health-listen", "ADDRESS", TEXT, AT(health_listen),
     "also serve health alone here, without TLS"},
    {"metrics-listen", "ADDRESS", TEXT, AT(metrics_listen), "serve /metrics over HTTP here"},
    {"log-level", "LEVEL", LEVEL, AT(log_level), "debug, info, warning or error (info)"},
    {"custom-ops", "FILE", TEXT, AT(custom_ops), "op definitions that every request gets"},
    {"workers", "N", COUNT, AT(workers), "calls worked on at once (the CPUs, at least 2)", 1, 1024,
     "1 to 1024"},
    {"queue", "N", COUNT, AT(queue), "calls admitted beyond those (512)", 0, 100000, "0 to 100000"},
    {"memory", "SIZE", SIZE, AT(memory), "the whole budget (3/4 of the machine's, at most 8GiB)",
     128 * MIB, 1024 * GIB, "128MiB to 1024GiB"},
    {"cache", "SIZE", SIZE, AT(cache), "its part for registered graphs (1/8)", 0, 1024 * GIB,
     "0 to 1024GiB"},
    {"max-request-bytes", "SIZE", SIZE, AT(max_request),
     "a request message (what the budget allows)", MESSAGE_SIZE},
    {"max-graph-bytes", "SIZE", SIZE, AT(limits.graph_bytes), "a graph file as it is sent (2GiB)",
     MESSAGE_SIZE},
    {"max-inflated-bytes", "SIZE", SIZE, AT(limits.inflated_bytes),
     "a gzipped file, inflated (1GiB)", MESSAGE_SIZE},
    {"max-call-memory", "SIZE", SIZE, AT(limits.memory_bytes),
     "one call's working memory (what the budget allows, at most 2GiB)", MIB, 1024 * GIB,
     "1MiB to 1024GiB"},
    {"max-nodes", "N", COUNT, AT(limits.nodes), "nodes in a graph or a function (4000000)",
     ANY_COUNT},
    {"max-steps", "N", COUNT, AT(limits.instantiated_nodes),
     "nodes inferred, counting each call and iteration (5000000)", ANY_COUNT},
    {"max-computed-bytes", "SIZE", SIZE, AT(limits.computed_bytes),
     "tensors that InferDynamic computes (256MiB)", ANY_SIZE},
    {"stall-timeout", "TIME", TIME, AT(stall_timeout),
     "a transfer this old gives way when the server is full (2s)", SOME_TIME},
    {"transfer-timeout", "TIME", TIME, AT(transfer_timeout),
     "for a request to arrive, or a reply to be read (2m)", SOME_TIME},
    {"max-connection-age", "TIME", TIME, AT(max_connection_age),
     "ask clients to reconnect this often (0: never)", ANY_TIME},
    {"drain-delay", "TIME", TIME, AT(drain_delay),
     "after SIGTERM, report NOT_SERVING but take calls for this long (0)", ANY_TIME},
    {"grace-period", "TIME", TIME, AT(grace_period), "then wait this long for open calls (30s)",
     ANY_TIME},
};

typedef struct {
  const char *suffix;
  double factor;
} Unit;

static const Unit count_units[] = {{"", 1}, {0}};
static const Unit time_units[] = {{"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}, {0}};
static const Unit size_units[] = {{"", 1},     {"B", 1},     {"kB", 1e3},  {"MB", 1e6},
                                  {"GB", 1e9}, {"KiB", KIB}, {"MiB", MIB}, {"GiB", GIB},
                                  {"Ki", KIB}, {"Mi", MIB},  {"Gi", GIB},  {0}};

static const Setting *find_setting(Span name) {
  for (size_t i = 0; i < COUNT_OF(settings); i++)
    if (span_is(name, settings[i].name)) return &settings[i];
  return NULL;
}

static bool parse_number(const Setting *setting, const char *text, size_t *number) {
  const Unit *unit = setting->kind == SIZE   ? size_units
                     : setting->kind == TIME ? time_units
                                             : count_units;
  size_t digits = strspn(text, setting->kind == COUNT ? "0123456789" : "0123456789.");
  char *end;
  double value = strtod(text, &end);
  if (!digits || end != text + digits) return false;
  while (unit->suffix && strcasecmp(unit->suffix, end) != 0) unit++;
  value *= unit->factor;
  if (!unit->suffix || value < (double)setting->least || value > (double)setting->most)
    return false;
  *number = (size_t)(value + 0.5);
  return true;
}

static void set_text(char **field, const char *text, bool append) {
  char *old = *field;
  if (append && old)
    gpr_asprintf(field, "%s,%s", old, text);
  else
    *field = *text ? gpr_strdup(text) : NULL;
  gpr_free(old);
}

/* `place` names the flag, variable or key that gave the text. */
static bool set(Config *config, const Setting *setting, const char *text, bool append,
                const char *place, Problem *problem) {
  void *field = (char *)config + setting->offset;
  switch (setting->kind) {
    case TEXT:
    case LIST: set_text(field, text, append && setting->kind == LIST); return true;
    case SWITCH:
      *(bool *)field = !strcmp(text, "true") || !strcmp(text, "1");
      return *(bool *)field || !strcmp(text, "false") || !strcmp(text, "0") ||
             problem_set(problem, "%s: \"%s\" is neither true nor false", place, text);
    case LEVEL:
      return log_level_named(text, field) ||
             problem_set(problem, "%s: \"%s\" is not debug, info, warning or error", place, text);
    default:
      return parse_number(setting, text, field) ||
             problem_set(problem, "%s: \"%s\" is not %s from %s", place, text,
                         setting->kind == SIZE   ? "a size"
                         : setting->kind == TIME ? "a time"
                                                 : "a whole number",
                         setting->range);
  }
}

static bool read_flags(Config *config, int count, char **arguments, Problem *problem) {
  bool seen[COUNT_OF(settings)] = {0};
  for (int i = 0; i < count; i++) {
    const char *flag = arguments[i];
    if (!strcmp(flag, "--help") || !strcmp(flag, "-h")) return config->help = true;
    if (!strcmp(flag, "--check")) {
      config->check = true;
      continue;
    }
    size_t length = strcspn(flag, "=");
    const Setting *setting =
        strncmp(flag, "--", 2) ? NULL : find_setting((Span){flag + 2, length - 2});
    if (!setting) return problem_set(problem, "unknown argument \"%s\"; see --help", flag);
    const char *text = flag[length]              ? flag + length + 1
                       : setting->kind == SWITCH ? "true"
                       : i + 1 < count           ? arguments[++i]
                                                 : NULL;
    char place[64];
    snprintf(place, sizeof place, "--%s", setting->name);
    if (!text) return problem_set(problem, "%s needs a value", place);
    if (!set(config, setting, text, seen[setting - settings], place, problem)) return false;
    seen[setting - settings] = true;
  }
  return true;
}

static bool read_environment(Config *config, Problem *problem) {
  for (size_t i = 0; i < COUNT_OF(settings); i++) {
    char name[64];
    snprintf(name, sizeof name, "SHAPED_%s", settings[i].name);
    for (char *at = name; *at; at++) *at = *at == '-' ? '_' : (char)toupper(*at);
    const char *text = getenv(name);
    if (text && *text && !set(config, &settings[i], text, false, name, problem)) return false;
  }
  return true;
}

static bool set_from_json(Config *config, const Setting *setting, json_t *value, const char *place,
                          Problem *problem) {
  if (json_is_string(value))
    return set(config, setting, json_string_value(value), false, place, problem);
  if (setting->kind == LIST && json_array_size(value)) {
    for (size_t i = 0; i < json_array_size(value); i++) {
      const char *item = json_string_value(json_array_get(value, i));
      if (!item) return problem_set(problem, "%s: item %zu is not a string", place, i);
      set(config, setting, item, i > 0, place, problem);
    }
    return true;
  }
  if (setting->kind == TEXT || setting->kind == LIST)
    return problem_set(problem, "%s: expected a string", place);
  char *text = json_dumps(value, JSON_ENCODE_ANY);
  bool ok = set(config, setting, text ? text : "", false, place, problem);
  free(text);
  return ok;
}

static bool read_object(Config *config, json_t *object, Problem *problem) {
  if (!json_is_object(object)) return problem_set(problem, "%s: expected an object", config->file);
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) {
    char place[512];
    snprintf(place, sizeof place, "%s: \"%s\"", config->file, key);
    const Setting *setting = find_setting(span_of(key));
    if (!setting || setting->offset == AT(file))
      return problem_set(problem, "%s is not a setting; see --help", place);
    if (!set_from_json(config, setting, value, place, problem)) return false;
  }
  return true;
}

static bool read_file(Config *config, Problem *problem) {
  json_t *object = load_json_file(config->file, problem);
  bool ok = object && read_object(config, object, problem);
  json_decref(object);
  return ok;
}

static Config defaults(void) {
  size_t cpus = machine_cpus(), memory = machine_memory() / 4 * 3;
  Config config = {.listen = gpr_strdup("127.0.0.1:50051"),
                   .workers = cpus < 2 ? 2 : cpus,
                   .queue = 512,
                   .memory = memory < 128 * MIB ? 128 * MIB : smaller(memory, 8 * GIB),
                   .cache = UNSET,
                   .limits = DEFAULT_LIMITS,
                   .stall_timeout = 2000,
                   .transfer_timeout = 120000,
                   .grace_period = 30000,
                   .log_level = LOG_INFO};
  config.limits.memory_bytes = 0; /* As for max_request, the budget decides. */
  return config;
}

static bool validate(Config *config, Problem *problem) {
  if (config->cache == UNSET) config->cache = config->memory / 8;
  if (!config->listen) return problem_set(problem, "--listen needs an address");
  if (!config->tls_cert != !config->tls_key)
    return problem_set(problem, "--tls-cert and --tls-key go together");
  if (config->tls_client_ca && !config->tls_cert)
    return problem_set(problem, "--tls-client-ca needs --tls-cert and --tls-key");
  return true;
}

static bool read_overrides(Config *config, int count, char **arguments, Problem *problem) {
  return read_environment(config, problem) && read_flags(config, count, arguments, problem);
}

bool config_load(Config *config, int count, char **arguments, Problem *problem) {
  *config = defaults();
  if (!read_overrides(config, count, arguments, problem)) return false;
  if (config->help) return true;
  /* The overrides name the file, and are then read again on top of it. */
  if (config->file &&
      !(read_file(config, problem) && read_overrides(config, count, arguments, problem)))
    return false;
  return validate(config, problem);
}

void config_free(Config *config) {
  for (size_t i = 0; i < COUNT_OF(settings); i++)
    if (settings[i].kind == TEXT || settings[i].kind == LIST)
      set_text((char **)((char *)config + settings[i].offset), "", false);
}

void config_print_help(FILE *out) {
  fputs("Usage: shaped serve [OPTION]...\n\nServes shape inference over gRPC until SIGTERM.\n\n",
        out);
  for (size_t i = 0; i < COUNT_OF(settings); i++)
    fprintf(out, "  --%s %-*s %s\n", settings[i].name, 24 - (int)strlen(settings[i].name),
            settings[i].placeholder, settings[i].help);
  fputs(
      "  --check                     validate the settings and the files they name, and exit\n\n"
      "Each setting is also a variable (SHAPED_MAX_NODES) and a config key (\"max-nodes\").\n"
      "A SIZE is like 512MiB or 2GB, and a TIME like 250ms, 30s or 5m.\n",
      out);
}
