// Makes each staged MPI call twice, on host memory and on a device copy of it, and compares what the buffers then hold.
// It names each call on standard error, so that the transfers that the runtime logs can be told apart.
#include <mpi.h>
#include <openacc.h>
#include <stdio.h>
#include <string.h>

enum { size = 32, calls = 27 };
static int rank;

static void make_call(int call, int *in, int *out) {
  const MPI_Comm all = MPI_COMM_WORLD;
  const int peer = 1 - rank, counts[] = {2, 3}, starts[] = {9, 1}, mine[] = {counts[rank], counts[rank]};
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Datatype column;
  MPI_Type_vector(4, 1, 5, MPI_INT, &column);
  MPI_Type_commit(&column);
  int flag = 0, index = 0, indices[3];

  if (call < 10) {
    // The columns interleave, and each message is shorter than its buffer.
    MPI_Irecv(out, 1, column, peer, 0, all, &requests[0]);
    MPI_Irecv(out + 1, 1, column, peer, 1, all, &requests[1]);
    MPI_Issend(in + 2, 1, column, peer, 0, all, &requests[2]);
    MPI_Send(in, 3, MPI_INT, peer, 1, all);
  }
  switch (call) {
  case 0: MPI_Waitall(3, requests, MPI_STATUSES_IGNORE); break;
  case 1: for (int i = 0; i < 3; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE); break;
  case 2: while (index != MPI_UNDEFINED) MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE); break;
  case 3: while (index != MPI_UNDEFINED) MPI_Waitsome(3, requests, &index, indices, MPI_STATUSES_IGNORE); break;
  case 4: while (!flag) MPI_Testall(3, requests, &flag, MPI_STATUSES_IGNORE); break;
  case 5: for (int i = 0; i < 3; i += flag) MPI_Test(&requests[i], &flag, MPI_STATUS_IGNORE); break;
  case 6: while (!flag || index != MPI_UNDEFINED) MPI_Testany(3, requests, &index, &flag, MPI_STATUS_IGNORE); break;
  case 7: while (index != MPI_UNDEFINED) MPI_Testsome(3, requests, &index, indices, MPI_STATUSES_IGNORE); break;
  case 8: MPI_Request_free(&requests[2]), MPI_Waitall(3, requests, MPI_STATUSES_IGNORE); break;
  case 9: for (int i = 0; i < 3; i += flag) MPI_Request_get_status(requests[i], &flag, MPI_STATUS_IGNORE); break;
  case 10:
    MPI_Isend(in, 4, MPI_INT, peer, 0, all, requests);
    MPI_Recv(out, 8, MPI_INT, peer, 0, all, MPI_STATUS_IGNORE);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    break;
  case 11: MPI_Sendrecv(in, 4, MPI_INT, peer, 0, out, 1, column, peer, 0, all, MPI_STATUS_IGNORE); break;
  case 12: MPI_Sendrecv_replace(out, 2, column, peer, 0, peer, 0, all, MPI_STATUS_IGNORE); break;
  case 13: MPI_Bcast(out, 5, MPI_INT, 1, all); break;
  case 14: MPI_Reduce(in, rank ? out : NULL, 5, MPI_INT, MPI_SUM, 1, all); break;
  case 15: MPI_Allreduce(MPI_IN_PLACE, out, 5, MPI_INT, MPI_SUM, all); break;
  case 16: MPI_Iallreduce(in, out, 5, MPI_INT, MPI_MAX, all, requests), MPI_Wait(requests, MPI_STATUS_IGNORE); break;
  case 17: MPI_Scan(in, out, 5, MPI_INT, MPI_SUM, all); break;
  case 18: MPI_Gather(in, 3, MPI_INT, out, rank ? 3 : 1 << 20, MPI_INT, 1, all); break;
  case 19: MPI_Gatherv(in, counts[rank], MPI_INT, out, rank ? NULL : counts, starts, MPI_INT, 0, all); break;
  case 20: MPI_Scatter(in, 3, MPI_INT, out, 3, MPI_INT, 0, all); break;
  case 21: MPI_Scatterv(in, counts, starts, MPI_INT, out, counts[rank], MPI_INT, 1, all); break;
  case 22: MPI_Allgather(in, 4, MPI_INT, out, 1, column, all); break;
  case 23: MPI_Allgatherv(in, counts[rank], MPI_INT, out, counts, starts, MPI_INT, all); break;
  case 24: MPI_Alltoall(in, 3, MPI_INT, out, 3, MPI_INT, all); break;
  case 25: MPI_Alltoallv(in, counts, starts, MPI_INT, out, mine, starts, MPI_INT, all); break;
  case 26: MPI_Exscan(in, out, 5, MPI_INT, MPI_SUM, all); break;
  }
  MPI_Type_free(&column);
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int faults = 0;
  for (int call = 0; call < calls; call++) {
    int in[size], out[size], expected[size];
    for (int i = 0; i < size; i++) in[i] = 100 * rank + i, out[i] = expected[i] = -in[i] - 1;
    make_call(call, in, expected);
    fprintf(stderr, "call %d\n", call);
#pragma acc data copyin(in) copy(out)
#pragma acc host_data use_device(in, out)
    make_call(call, in, out);
    // What the first rank gets from `MPI_Exscan` is not defined.
    if (memcmp(out, expected, sizeof out) != 0 && (call != 26 || rank != 0)) faults++, printf("call %d differs\n", call);
  }
  MPI_Allreduce(MPI_IN_PLACE, &faults, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%d calls, %d faults\n", calls, faults);
  return MPI_Finalize();
}
