/* Lets an MPI that knows only host memory take device addresses, by copying each buffer through the host.
 *
 * It is compiled at link time, since every MPI has its own handles. It defines the `PMPI_` names as well as the
 * `MPI_` ones, because MPI's three Fortran bindings call those, and it reaches the real ones through `dlsym`. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int gangway_is_device_address(const void *address);
void gangway_acc_memcpy_to_device(void *device, const void *host, size_t bytes);
void gangway_acc_memcpy_from_device(void *host, const void *device, size_t bytes);

static void stop(const char *message) {
  fprintf(stderr, "gangway: error: -stage-mpi: %s\n", message);
  exit(1);
}

static void *allocate(size_t bytes) {
  void *block = malloc(bytes);
  if (!block) stop("the host has no memory left for a copy of a device buffer");
  return block;
}

/* The other mismatch does not link. */
#ifndef OPEN_MPI
__attribute__((constructor)) static void refuse_open_mpi(void) {
  if (dlsym(RTLD_DEFAULT, "ompi_mpi_byte")) stop("the program uses Open MPI, so link it with Open MPI's mpicc named here");
}
#endif

static void *real_routine(void **known, const char *name) {
  void *routine = __atomic_load_n(known, __ATOMIC_RELAXED);
  if (!routine && !(routine = dlsym(RTLD_NEXT, name))) stop("MPI must be linked as a shared library");
  __atomic_store_n(known, routine, __ATOMIC_RELAXED);
  return routine;
}

#define REAL(name) ({ static void *known; (__typeof__(PMPI_##name) *)real_routine(&known, "PMPI_" #name); })
#define LAYER(name) __typeof__(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name))); int PMPI_##name

/* ---- Buffers ---- */

/* A buffer that MPI writes is fetched first too, because a message may be shorter than its buffer. */
enum use { UNUSED, READ, WRITTEN };

struct buffer {
  void *for_mpi;
  /* The bytes from the first element's first to the last one's last. `host` is null if nothing is staged. */
  char *device, *host;
  size_t bytes;
  /* Null, or not zero at the bytes that the datatype covers. Kernels may be at work on the gaps. */
  char *covered;
  enum use use;
};

static char *covered_bytes(size_t bytes, MPI_Aint first, int count, MPI_Datatype type) {
  int packed_bytes, packed_end = 0, unpacked_end = 0;
  PMPI_Pack_size(count, type, MPI_COMM_SELF, &packed_bytes);
  char *covered = memset(allocate(bytes), 1, bytes), *packed = allocate(packed_bytes);
  PMPI_Pack(covered - first, count, type, packed, packed_bytes, &packed_end, MPI_COMM_SELF);
  memset(covered, 0, bytes);
  PMPI_Unpack(packed, packed_end, &unpacked_end, covered - first, count, type, MPI_COMM_SELF);
  free(packed);
  return covered;
}

static void copy(const struct buffer *buffer, bool to_device) {
  for (size_t start = 0, end; start < buffer->bytes; start = end) {
    end = buffer->bytes;
    if (buffer->covered) {
      const char *change = memchr(buffer->covered + start, !buffer->covered[start], end - start);
      if (change) end = change - buffer->covered;
      if (!buffer->covered[start]) continue;
    }
    if (to_device)
      gangway_acc_memcpy_to_device(buffer->device + start, buffer->host + start, end - start);
    else
      gangway_acc_memcpy_from_device(buffer->host + start, buffer->device + start, end - start);
  }
}

static struct buffer stage(enum use use, const void *address, MPI_Aint count, MPI_Datatype type) {
  struct buffer buffer = {.for_mpi = (void *)address, .use = use};
  if (use == UNUSED || address == MPI_IN_PLACE || count <= 0 || type == MPI_DATATYPE_NULL) return buffer;
  MPI_Aint lower, stride, first, extent;
  MPI_Count size;
  PMPI_Type_get_extent(type, &lower, &stride);
  PMPI_Type_get_true_extent(type, &first, &extent);
  PMPI_Type_size_x(type, &size);
  MPI_Aint reach = (count - 1) * stride;
  if (reach < 0) first += reach;
  buffer.device = (char *)address + first;
  if (size == 0 || !gangway_is_device_address(buffer.device)) return buffer;

  buffer.bytes = extent + labs(reach);
  buffer.host = allocate(buffer.bytes);
  buffer.for_mpi = buffer.host - first;
  if (size * count != (MPI_Count)buffer.bytes) buffer.covered = covered_bytes(buffer.bytes, first, count, type);
  copy(&buffer, false);
  return buffer;
}

static void release(struct buffer buffer) {
  if (buffer.host && buffer.use == WRITTEN) copy(&buffer, true);
  free(buffer.host);
  free(buffer.covered);
}

static const struct buffer none;

static int done(int status, struct buffer sent, struct buffer received) {
  release(sent);
  release(received);
  return status;
}

/* ---- Requests ---- */

struct pending {
  MPI_Request request;
  struct buffer sent, received;
  /* Its place among the requests of the call that has claimed it. */
  int index;
  /* The program has freed the request, so the layer must find out when it ends. */
  bool is_orphan;
  struct pending *next;
};

static struct pending *unclaimed;
static pthread_mutex_t unclaimed_lock = PTHREAD_MUTEX_INITIALIZER;

static void remember(struct pending *pending) {
  pthread_mutex_lock(&unclaimed_lock);
  pending->next = unclaimed;
  unclaimed = pending;
  pthread_mutex_unlock(&unclaimed_lock);
}

/* Takes the records of these requests, and the orphans. That is before MPI sees them, since it may give the handle of
 * a finished request to another thread. Requests that end at once may all have one handle. */
static struct pending *claim(int count, const MPI_Request *requests) {
  struct pending *claimed = NULL;
  pthread_mutex_lock(&unclaimed_lock);
  for (struct pending **link = &unclaimed, *pending; (pending = *link);) {
    for (pending->index = 0; pending->index < count && requests[pending->index] != pending->request;) pending->index++;
    if (pending->index < count || pending->is_orphan)
      *link = pending->next, pending->next = claimed, claimed = pending;
    else
      link = &pending->next;
  }
  pthread_mutex_unlock(&unclaimed_lock);
  return claimed;
}

/* MPI has made each finished request null. */
static int settle(int status, struct pending *claimed, const MPI_Request *requests) {
  for (struct pending *pending; (pending = claimed);) {
    claimed = pending->next;
    int has_ended;
    if (pending->is_orphan)
      REAL(Test)(&pending->request, &has_ended, MPI_STATUS_IGNORE);
    else
      has_ended = requests[pending->index] == MPI_REQUEST_NULL;
    if (has_ended)
      done(status, pending->sent, pending->received), free(pending);
    else
      remember(pending);
  }
  return status;
}

static int started(int status, const MPI_Request *request, struct buffer sent, struct buffer received) {
  if (status != MPI_SUCCESS || (!sent.host && !received.host)) return done(status, sent, received);
  struct pending *pending = allocate(sizeof *pending);
  *pending = (struct pending){.request = *request, .sent = sent, .received = received};
  remember(pending);
  return status;
}

#define COMPLETING(count, requests, call) \
  { \
    struct pending *claimed = claim(count, requests); \
    return settle(call, claimed, requests); \
  }

LAYER(Wait)(MPI_Request *request, MPI_Status *status) COMPLETING(1, request, REAL(Wait)(request, status))
LAYER(Test)(MPI_Request *request, int *flag, MPI_Status *status) COMPLETING(1, request, REAL(Test)(request, flag, status))
LAYER(Waitall)(int count, MPI_Request *requests, MPI_Status *statuses)
COMPLETING(count, requests, REAL(Waitall)(count, requests, statuses))
LAYER(Testall)(int count, MPI_Request *requests, int *flag, MPI_Status *statuses)
COMPLETING(count, requests, REAL(Testall)(count, requests, flag, statuses))
LAYER(Waitany)(int count, MPI_Request *requests, int *index, MPI_Status *status)
COMPLETING(count, requests, REAL(Waitany)(count, requests, index, status))
LAYER(Testany)(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status)
COMPLETING(count, requests, REAL(Testany)(count, requests, index, flag, status))
LAYER(Waitsome)(int count, MPI_Request *requests, int *ended, int *indices, MPI_Status *statuses)
COMPLETING(count, requests, REAL(Waitsome)(count, requests, ended, indices, statuses))
LAYER(Testsome)(int count, MPI_Request *requests, int *ended, int *indices, MPI_Status *statuses)
COMPLETING(count, requests, REAL(Testsome)(count, requests, ended, indices, statuses))

LAYER(Request_get_status)(MPI_Request request, int *flag, MPI_Status *status) {
  struct pending *claimed = claim(1, &request);
  int result = REAL(Request_get_status)(request, flag, status);
  return settle(result, claimed, *flag ? &(MPI_Request){MPI_REQUEST_NULL} : &request);
}

LAYER(Request_free)(MPI_Request *request) {
  struct pending *claimed = claim(1, request);
  bool is_staged = false;
  for (struct pending *pending = claimed; pending; pending = pending->next)
    if (!pending->is_orphan) is_staged = pending->is_orphan = true;
  int status = is_staged ? MPI_SUCCESS : REAL(Request_free)(request);
  *request = MPI_REQUEST_NULL;
  return settle(status, claimed, request);
}

/* ---- Point to point ---- */

#define SEND(blocking, immediate) \
  LAYER(blocking)(const void *from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) { \
    struct buffer in = stage(READ, from, count, type); \
    return done(REAL(blocking)(in.for_mpi, count, type, peer, tag, comm), in, none); \
  } \
  LAYER(immediate)(const void *from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, \
                   MPI_Request *request) { \
    struct buffer in = stage(READ, from, count, type); \
    return started(REAL(immediate)(in.for_mpi, count, type, peer, tag, comm, request), request, in, none); \
  }

SEND(Send, Isend)
SEND(Ssend, Issend)
SEND(Bsend, Ibsend)
SEND(Rsend, Irsend)

static enum use from_peer(int peer) { return peer == MPI_PROC_NULL ? UNUSED : WRITTEN; }

LAYER(Recv)(void *to, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Status *status) {
  struct buffer out = stage(from_peer(peer), to, count, type);
  return done(REAL(Recv)(out.for_mpi, count, type, peer, tag, comm, status), none, out);
}

LAYER(Irecv)(void *to, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
  struct buffer out = stage(from_peer(peer), to, count, type);
  return started(REAL(Irecv)(out.for_mpi, count, type, peer, tag, comm, request), request, none, out);
}

LAYER(Sendrecv)(const void *from, int from_count, MPI_Datatype from_type, int receiver, int from_tag, void *to,
                int to_count, MPI_Datatype to_type, int sender, int to_tag, MPI_Comm comm, MPI_Status *status) {
  struct buffer in = stage(READ, from, from_count, from_type), out = stage(from_peer(sender), to, to_count, to_type);
  return done(REAL(Sendrecv)(in.for_mpi, from_count, from_type, receiver, from_tag, out.for_mpi, to_count, to_type,
                             sender, to_tag, comm, status), in, out);
}

LAYER(Sendrecv_replace)(void *data, int count, MPI_Datatype type, int receiver, int from_tag, int sender, int to_tag,
                        MPI_Comm comm, MPI_Status *status) {
  struct buffer out = stage(WRITTEN, data, count, type);
  return done(REAL(Sendrecv_replace)(out.for_mpi, count, type, receiver, from_tag, sender, to_tag, comm, status),
              none, out);
}

/* ---- Collectives ---- */

static MPI_Aint peers(MPI_Comm comm) {
  int is_inter, count;
  PMPI_Comm_test_inter(comm, &is_inter);
  is_inter ? PMPI_Comm_remote_size(comm, &count) : PMPI_Comm_size(comm, &count);
  return count;
}

/* Elsewhere the arguments that describe such a buffer may hold anything. */
static enum use at_root(enum use use, int root, MPI_Comm comm) {
  int is_inter, rank;
  PMPI_Comm_test_inter(comm, &is_inter);
  PMPI_Comm_rank(comm, &rank);
  return root == (is_inter ? MPI_ROOT : rank) ? use : UNUSED;
}

/* Between two groups, the root's own has no part. */
static enum use at_leaves(enum use use, int root) { return root >= 0 ? use : UNUSED; }

/* A piece for each peer. */
static struct buffer stage_pieces(enum use use, const void *address, const int *counts, const int *starts,
                                  MPI_Datatype type, MPI_Comm comm) {
  if (use == UNUSED || address == MPI_IN_PLACE) return stage(UNUSED, address, 0, type);
  MPI_Datatype all;
  PMPI_Type_indexed(peers(comm), counts, starts, type, &all);
  PMPI_Type_commit(&all);
  struct buffer buffer = stage(use, address, 1, all);
  PMPI_Type_free(&all);
  return buffer;
}

LAYER(Bcast)(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  struct buffer out = stage(at_root(READ, root, comm) ?: at_leaves(WRITTEN, root), data, count, type);
  return done(REAL(Bcast)(out.for_mpi, count, type, root, comm), none, out);
}

LAYER(Reduce)(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
  struct buffer in = stage(at_leaves(READ, root), from, count, type);
  struct buffer out = stage(at_root(WRITTEN, root, comm), to, count, type);
  return done(REAL(Reduce)(in.for_mpi, out.for_mpi, count, type, op, root, comm), in, out);
}

#define REDUCE_FOR_ALL(name) \
  LAYER(name)(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) { \
    struct buffer in = stage(READ, from, count, type), out = stage(WRITTEN, to, count, type); \
    return done(REAL(name)(in.for_mpi, out.for_mpi, count, type, op, comm), in, out); \
  }

REDUCE_FOR_ALL(Allreduce)
REDUCE_FOR_ALL(Scan)
REDUCE_FOR_ALL(Exscan)

LAYER(Iallreduce)(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                  MPI_Request *request) {
  struct buffer in = stage(READ, from, count, type), out = stage(WRITTEN, to, count, type);
  return started(REAL(Iallreduce)(in.for_mpi, out.for_mpi, count, type, op, comm, request), request, in, out);
}

LAYER(Gather)(const void *from, int from_count, MPI_Datatype from_type, void *to, int to_count, MPI_Datatype to_type,
              int root, MPI_Comm comm) {
  struct buffer in = stage(at_leaves(READ, root), from, from_count, from_type);
  struct buffer out = stage(at_root(WRITTEN, root, comm), to, to_count * peers(comm), to_type);
  return done(REAL(Gather)(in.for_mpi, from_count, from_type, out.for_mpi, to_count, to_type, root, comm), in, out);
}

LAYER(Gatherv)(const void *from, int from_count, MPI_Datatype from_type, void *to, const int *counts,
               const int *starts, MPI_Datatype to_type, int root, MPI_Comm comm) {
  struct buffer in = stage(at_leaves(READ, root), from, from_count, from_type);
  struct buffer out = stage_pieces(at_root(WRITTEN, root, comm), to, counts, starts, to_type, comm);
  return done(REAL(Gatherv)(in.for_mpi, from_count, from_type, out.for_mpi, counts, starts, to_type, root, comm),
              in, out);
}

LAYER(Scatter)(const void *from, int from_count, MPI_Datatype from_type, void *to, int to_count, MPI_Datatype to_type,
               int root, MPI_Comm comm) {
  struct buffer in = stage(at_root(READ, root, comm), from, from_count * peers(comm), from_type);
  struct buffer out = stage(at_leaves(WRITTEN, root), to, to_count, to_type);
  return done(REAL(Scatter)(in.for_mpi, from_count, from_type, out.for_mpi, to_count, to_type, root, comm), in, out);
}

LAYER(Scatterv)(const void *from, const int *counts, const int *starts, MPI_Datatype from_type, void *to,
                int to_count, MPI_Datatype to_type, int root, MPI_Comm comm) {
  struct buffer in = stage_pieces(at_root(READ, root, comm), from, counts, starts, from_type, comm);
  struct buffer out = stage(at_leaves(WRITTEN, root), to, to_count, to_type);
  return done(REAL(Scatterv)(in.for_mpi, counts, starts, from_type, out.for_mpi, to_count, to_type, root, comm),
              in, out);
}

LAYER(Allgather)(const void *from, int from_count, MPI_Datatype from_type, void *to, int to_count,
                 MPI_Datatype to_type, MPI_Comm comm) {
  struct buffer in = stage(READ, from, from_count, from_type);
  struct buffer out = stage(WRITTEN, to, to_count * peers(comm), to_type);
  return done(REAL(Allgather)(in.for_mpi, from_count, from_type, out.for_mpi, to_count, to_type, comm), in, out);
}

LAYER(Allgatherv)(const void *from, int from_count, MPI_Datatype from_type, void *to, const int *counts,
                  const int *starts, MPI_Datatype to_type, MPI_Comm comm) {
  struct buffer in = stage(READ, from, from_count, from_type);
  struct buffer out = stage_pieces(WRITTEN, to, counts, starts, to_type, comm);
  return done(REAL(Allgatherv)(in.for_mpi, from_count, from_type, out.for_mpi, counts, starts, to_type, comm), in, out);
}

LAYER(Alltoall)(const void *from, int from_count, MPI_Datatype from_type, void *to, int to_count, MPI_Datatype to_type,
                MPI_Comm comm) {
  struct buffer in = stage(READ, from, from_count * peers(comm), from_type);
  struct buffer out = stage(WRITTEN, to, to_count * peers(comm), to_type);
  return done(REAL(Alltoall)(in.for_mpi, from_count, from_type, out.for_mpi, to_count, to_type, comm), in, out);
}

LAYER(Alltoallv)(const void *from, const int *from_counts, const int *from_starts, MPI_Datatype from_type, void *to,
                 const int *to_counts, const int *to_starts, MPI_Datatype to_type, MPI_Comm comm) {
  struct buffer in = stage_pieces(READ, from, from_counts, from_starts, from_type, comm);
  struct buffer out = stage_pieces(WRITTEN, to, to_counts, to_starts, to_type, comm);
  return done(REAL(Alltoallv)(in.for_mpi, from_counts, from_starts, from_type, out.for_mpi, to_counts, to_starts,
                              to_type, comm), in, out);
}
