#include "server/serve.h"

#include <grpc/support/alloc.h>
#include <stdlib.h>

#include "server/accept.h"
#include "server/custom_ops.h"
#include "server/machine.h"
#include "server/server.h"

enum { EXIT_BAD_USAGE = 2 };

static bool prepare_metrics(Server *server, Problem *problem) {
  Address *address = &server->metrics_address;
  return address_resolve(address, span_of(server->config->metrics_listen), problem) &&
         (!address_is_unix(address) || address_refuse(address, "metrics need HOST:PORT", problem));
}

/* Everything that can be checked without binding a port. */
static bool prepare(Server *server, Arena *arena, Problem *problem) {
  const Config *config = server->config;
  return budget_divide(&server->budget, config, problem) &&
         transport_prepare(&server->transports[0], config, problem) &&
         (!config->health_listen ||
          transport_prepare_health(&server->transports[1], config, problem)) &&
         (!config->metrics_listen || prepare_metrics(server, problem)) &&
         (!config->custom_ops ||
          custom_ops_load(config->custom_ops, arena, &server->custom_ops, problem));
}

static bool serve(const Config *config, Problem *problem) {
  Server *server = gpr_zalloc(sizeof *server);
  server->config = config;
  server->transport_count = config->health_listen ? 2 : 1;
  Arena arena = {0};
  bool ok = prepare(server, &arena, problem);
  if (ok && !config->check) {
    process_prepare();
    accept_prepare();
    log_open(config->log_level);
    ok = server_run(server, problem);
    log_close();
  }
  transport_destroy(&server->transports[0]);
  arena_reset(&arena, 0);
  gpr_free(server);
  return ok;
}

static void report(Problem *problem) {
  for (char *at = problem->text; *at; at++)
    if ((unsigned char)*at < ' ' || *at == '\x7f') *at = '?';
  fprintf(stderr, "shaped serve: %s\n", problem->text);
}

int serve_main(int argc, char **argv) {
  Config config;
  Problem problem;
  bool ok = config_load(&config, argc - 1, argv + 1, &problem);
  if (ok && config.help)
    config_print_help(stdout);
  else if (ok)
    ok = serve(&config, &problem);
  if (!ok) report(&problem);
  config_free(&config);
  return ok ? EXIT_SUCCESS : EXIT_BAD_USAGE;
}
