#include "server/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdlib.h>

#include "server/files.h"

static void free_certificates(Certificates *certificates) {
  if (certificates->key) OPENSSL_cleanse(certificates->key, strlen(certificates->key));
  free(certificates->chain);
  free(certificates->key);
  free(certificates->client_ca);
  *certificates = (Certificates){0};
}

static bool read_certificates(Certificates *read, const Config *config, Problem *problem) {
  size_t size;
  return (read->chain = load_file(config->tls_cert, &size, problem)) &&
         (read->key = load_file(config->tls_key, &size, problem)) &&
         (!config->tls_client_ca ||
          (read->client_ca = load_file(config->tls_client_ca, &size, problem)));
}

static bool are_same(const Certificates *a, const Certificates *b) {
  return !strcmp(a->chain, b->chain) && !strcmp(a->key, b->key) &&
         (!a->client_ca || !strcmp(a->client_ca, b->client_ca));
}

/* The first certificate, or NULL if there is none or if any is damaged. */
static X509 *parse_certificates(const char *pem) {
  ERR_clear_error();
  BIO *input = BIO_new_mem_buf(pem, -1);
  X509 *first = PEM_read_bio_X509(input, NULL, NULL, "");
  for (X509 *next; first && (next = PEM_read_bio_X509(input, NULL, NULL, ""));) X509_free(next);
  BIO_free(input);
  if (ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE) return first;
  X509_free(first);
  return NULL;
}

static EVP_PKEY *parse_key(const char *pem) {
  BIO *input = BIO_new_mem_buf(pem, -1);
  EVP_PKEY *key = PEM_read_bio_PrivateKey(input, NULL, NULL, ""); /* Never asks for a password. */
  BIO_free(input);
  return key;
}

static bool validate(const Certificates *certificates, const Config *config, Problem *problem) {
  X509 *leaf = parse_certificates(certificates->chain);
  X509 *authority = certificates->client_ca ? parse_certificates(certificates->client_ca) : NULL;
  EVP_PKEY *key = parse_key(certificates->key);
  bool ok = true;
  if (!leaf)
    ok = problem_set(problem, "%s: not a certificate in PEM", config->tls_cert);
  else if (!key)
    ok = problem_set(problem, "%s: not an unencrypted private key in PEM", config->tls_key);
  else if (!X509_check_private_key(leaf, key))
    ok = problem_set(problem, "%s: not the key of %s", config->tls_key, config->tls_cert);
  else if (certificates->client_ca && !authority)
    ok = problem_set(problem, "%s: not a certificate in PEM", config->tls_client_ca);
  X509_free(leaf);
  X509_free(authority);
  EVP_PKEY_free(key);
  ERR_clear_error(); /* gRPC would take what is left for errors of its own. */
  return ok;
}

static void reload(Tls *tls) {
  Certificates read = {0};
  Problem problem = {""};
  if (read_certificates(&read, tls->config, &problem) && !are_same(&read, &tls->current) &&
      validate(&read, tls->config, &problem)) {
    free_certificates(&tls->current);
    tls->current = read;
    tls->is_delivered = false;
    log_event(LOG_INFO, "certificates_reloaded", NULL);
  } else {
    free_certificates(&read);
  }
  if (problem.text[0] && strcmp(problem.text, tls->last_problem.text) != 0)
    log_event(LOG_WARNING, "certificates_kept",
              json_pack("{so}", "reason", log_text(problem.text)));
  tls->last_problem = problem;
}

static grpc_ssl_certificate_config_reload_status fetch(
    void *context, grpc_ssl_server_certificate_config **config) {
  Tls *tls = context;
  reload(tls);
  if (tls->is_delivered) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
  tls->is_delivered = true;
  grpc_ssl_pem_key_cert_pair pair = {tls->current.key, tls->current.chain};
  /* gRPC aborts without authorities, even where it asks for no client certificate. */
  const char *authorities = tls->current.client_ca ? tls->current.client_ca : tls->current.chain;
  *config = grpc_ssl_server_certificate_config_create(authorities, &pair, 1);
  return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

bool tls_init(Tls *tls, const Config *config, Problem *problem) {
  *tls = (Tls){.config = config};
  return read_certificates(&tls->current, config, problem) &&
         validate(&tls->current, config, problem);
}

grpc_server_credentials *tls_credentials(Tls *tls) {
  return grpc_ssl_server_credentials_create_with_options(
      grpc_ssl_server_credentials_create_options_using_config_fetcher(
          tls->config->tls_client_ca ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                                     : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE,
          fetch, tls));
}

void tls_destroy(Tls *tls) { free_certificates(&tls->current); }
