#include "server/store.h"

#include <openssl/evp.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/machine.h"

struct StoredGraph {
  char id[GRAPH_ID_SIZE]; /* First, so that an id can stand for a graph as the tree's key. */
  TAILQ_ENTRY(StoredGraph) link;
  size_t references, size;
  char data[];
};

/* Counted for each graph beside its bytes, so that tiny graphs are bounded too. */
enum { GRAPH_OVERHEAD = 256 };
/* The work between two looks at the cancellation flag. */
#define STEP MIB

static int compare_ids(const void *a, const void *b) { return memcmp(a, b, GRAPH_ID_SIZE); }

static bool is_cancelled(const Job *job) { return job->cancelled && *job->cancelled; }

static char *compute_id(Job *job, Span bytes) {
  char *id = NEW(job, char, GRAPH_ID_SIZE + 1);
  unsigned char digest[GRAPH_ID_SIZE / 2];
  EVP_MD_CTX *hash = EVP_MD_CTX_new();
  bool ok = hash && EVP_DigestInit_ex(hash, EVP_sha256(), NULL);
  for (size_t at = 0; ok && at < bytes.size && !is_cancelled(job); at += STEP)
    ok = EVP_DigestUpdate(hash, bytes.data + at, smaller(STEP, bytes.size - at));
  ok = ok && EVP_DigestFinal_ex(hash, digest, NULL);
  EVP_MD_CTX_free(hash);
  job_poll(job);
  if (!ok) job_fail(job, STATUS_RESOURCE_EXHAUSTED, "OpenSSL could not compute a SHA-256");
  for (size_t i = 0; i < sizeof digest; i++) snprintf(id + 2 * i, 3, "%02x", digest[i]);
  return id;
}

/* The next four need the lock. */

static StoredGraph *find_and_refresh(Store *store, const char *id) {
  StoredGraph **found = tfind(id, &store->by_id, compare_ids);
  if (!found) return NULL;
  TAILQ_REMOVE(&store->by_age, *found, link);
  TAILQ_INSERT_TAIL(&store->by_age, *found, link);
  return *found;
}

static void unreference(StoredGraph *graph) {
  if (--graph->references == 0) free(graph);
}

static void make_room(Store *store, size_t size) {
  while (store->counts.bytes + size > store->capacity) {
    StoredGraph *oldest = TAILQ_FIRST(&store->by_age);
    TAILQ_REMOVE(&store->by_age, oldest, link);
    tdelete(oldest, &store->by_id, compare_ids);
    store->counts.graphs--;
    store->counts.bytes -= oldest->size + GRAPH_OVERHEAD;
    store->counts.evictions++;
    unreference(oldest);
  }
}

static bool insert(Store *store, StoredGraph *graph) {
  if (find_and_refresh(store, graph->id)) return true; /* Another call was quicker. */
  make_room(store, graph->size + GRAPH_OVERHEAD);
  if (!tsearch(graph, &store->by_id, compare_ids)) return false;
  TAILQ_INSERT_TAIL(&store->by_age, graph, link);
  graph->references++;
  store->counts.graphs++;
  store->counts.bytes += graph->size + GRAPH_OVERHEAD;
  return true;
}

static bool add_copy(Store *store, const Job *job, const char *id, Span bytes) {
  StoredGraph *graph = malloc(sizeof *graph + bytes.size);
  if (!graph) return false;
  *graph = (StoredGraph){.references = 1, .size = bytes.size};
  memcpy(graph->id, id, GRAPH_ID_SIZE);
  for (size_t at = 0; at < bytes.size && !is_cancelled(job); at += STEP)
    memcpy(graph->data + at, bytes.data + at, smaller(STEP, bytes.size - at));
  uv_mutex_lock(&store->lock);
  bool added = !is_cancelled(job) && insert(store, graph);
  unreference(graph);
  uv_mutex_unlock(&store->lock);
  return added;
}

Span store_add(Store *store, Job *job, Span bytes) {
  if (bytes.size + GRAPH_OVERHEAD > store->capacity)
    job_fail(job, STATUS_RESOURCE_EXHAUSTED,
             "the graph has %zu bytes, and does not fit in a cache of %zu (--cache)", bytes.size,
             store->capacity);
  char *id = compute_id(job, bytes);
  uv_mutex_lock(&store->lock);
  bool known = find_and_refresh(store, id);
  if (!known) make_room(store, bytes.size + GRAPH_OVERHEAD); /* Before the copy takes memory. */
  uv_mutex_unlock(&store->lock);
  if (!known && !add_copy(store, job, id, bytes)) {
    job_poll(job);
    job_fail(job, STATUS_RESOURCE_EXHAUSTED, "the system has no room for the graph");
  }
  return (Span){id, GRAPH_ID_SIZE};
}

StoredGraph *store_acquire(Store *store, Span id, Span *bytes) {
  uv_mutex_lock(&store->lock);
  StoredGraph *graph = id.size == GRAPH_ID_SIZE ? find_and_refresh(store, id.data) : NULL;
  if (graph) {
    graph->references++;
    store->counts.hits++;
    *bytes = (Span){graph->data, graph->size};
  } else {
    store->counts.misses++;
  }
  uv_mutex_unlock(&store->lock);
  return graph;
}

void store_release(Store *store, StoredGraph *graph) {
  uv_mutex_lock(&store->lock);
  unreference(graph);
  uv_mutex_unlock(&store->lock);
}

StoreCounts store_counts(Store *store) {
  uv_mutex_lock(&store->lock);
  StoreCounts counts = store->counts;
  uv_mutex_unlock(&store->lock);
  return counts;
}

void store_init(Store *store, size_t capacity) {
  *store = (Store){.capacity = capacity};
  TAILQ_INIT(&store->by_age);
  if (uv_mutex_init(&store->lock)) abort();
}

void store_destroy(Store *store) {
  make_room(store, store->capacity);
  uv_mutex_destroy(&store->lock);
}
