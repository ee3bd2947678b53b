// NCCL between processes on one machine, through shared memory. Like all work here, a sum runs only
// when something waits for it, but that may be another rank.
#include <fcntl.h>
#include <nccl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <random>
#include <thread>
#include <utility>

#include "driver.h"

using namespace standin;

constexpr size_t PIECE = 1 << 18;

// Seat is what one rank shows the others.
struct Seat {
  std::atomic<size_t> barriers, sums_begun;
  size_t card, count;
  float piece[PIECE];
};

namespace {

std::string last_error;
thread_local int group_depth;
thread_local ncclComm *grouped; // the communicator that this thread's open group uses

ncclResult_t invalid(const std::string &why) { return refuse(ncclInvalidUsage, last_error = why); }

} // namespace

struct ncclComm {
  Seat *seats;
  int rank, size;
  CUcontext context;
  std::deque<Work> unbegun; // each runs its stream up to the end of one sum
  std::atomic<bool> closed = false, cut = false, aborted = false;
  std::atomic<std::thread::id> user; // the thread that is within a call, or within a group of them
  std::thread helper;

  bool claim() {
    std::thread::id found, own = std::this_thread::get_id();
    return user.compare_exchange_strong(found, own) || found == own;
  }
  void release() { user = std::thread::id(); }

  void barrier() {
    size_t reached = ++seats[rank].barriers;
    auto behind = [&](Seat &seat) { return seat.barriers < reached; };
    while (!aborted && std::any_of(seats, seats + size, behind)) usleep(50);
  }

  // begin is false for an exchange that is aborted, which ends as if nothing were wrong.
  bool begin(size_t count) {
    unbegun.pop_front(), seats[rank].count = count;
    if (++seats[rank].sums_begun == size_t(setting("CUT_AT_SUM", 0))) cut = true;
    while (cut && !aborted) usleep(1000);
    return !aborted;
  }

  CUresult broadcast(const char *from, char *into, size_t count, int root) {
    if (!begin(count)) return CUDA_SUCCESS;
    for (size_t done = 0, length; done < count; done += length) {
      length = std::min(sizeof Seat::piece, count - done);
      if (rank == root) memcpy(seats[root].piece, from + done, length);
      barrier();
      if (seats[root].count != count) return refuse(CUDA_ERROR_ILLEGAL_STATE, "the ranks broadcast different ranges");
      memcpy(into + done, seats[root].piece, length);
      barrier();
    }
    return CUDA_SUCCESS;
  }

  CUresult sum(const float *from, float *into, size_t count) {
    if (!begin(count)) return CUDA_SUCCESS;
    for (size_t done = 0, length; done < count; done += length) {
      length = std::min(PIECE, count - done);
      std::copy_n(from + done, length, seats[rank].piece), barrier();
      std::fill_n(into + done, length, 0);
      for (Seat *seat = seats; seat < seats + size; seat++) {
        if (seat->count != count) return refuse(CUDA_ERROR_ILLEGAL_STATE, "the ranks sum different ranges");
        for (size_t i = 0; i < length; i++) into[done + i] += seat->piece[i];
      }
      barrier();
    }
    return CUDA_SUCCESS;
  }

  // help runs the sums that another rank waits for, as a card would while its host does other things.
  void help() {
    for (; !closed; usleep(300)) {
      std::unique_lock guard(lock, std::try_to_lock);
      auto ahead = [&](Seat &seat) { return seat.sums_begun > seats[rank].sums_begun; };
      if (guard && !unbegun.empty() && std::any_of(seats, seats + size, ahead)) Work(unbegun.front())();
    }
  }
};

EXPORT ncclResult_t ncclGetVersion(int *version) { return *version = NCCL_VERSION_CODE, ncclSuccess; }
EXPORT const char *ncclGetErrorString(ncclResult_t) { return "an error in the stand-in"; }
EXPORT const char *ncclGetLastError(ncclComm_t) { return last_error.c_str(); }

// An id names the shared memory, and every byte of it counts.
EXPORT ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  std::random_device random;
  for (char &c : id->internal) c = 'a' + random() % 26;
  return ncclSuccess;
}

EXPORT ncclResult_t ncclCommInitRank(ncclComm_t *made, int size, ncclUniqueId id, int rank) {
  std::string name = "/standin-" + std::string(id.internal, sizeof id.internal);
  if (!std::all_of(id.internal, std::end(id.internal), islower))
    return invalid("an id that ncclGetUniqueId did not make");
  if (!context || rank < 0 || rank >= size) return invalid("no context, or no such rank");
  int file = shm_open(name.c_str(), O_RDWR | O_CREAT, 0600);
  if (file < 0 || ftruncate(file, size * sizeof(Seat))) return ncclSystemError;
  Seat *seats = (Seat *)mmap(nullptr, size * sizeof(Seat), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  ncclComm *comm = *made = new ncclComm{seats, rank, size, context};
  seats[rank].card = (size_t)context, comm->barrier(), close(file), shm_unlink(name.c_str());
  if (std::count_if(seats, seats + size, [](Seat &seat) { return seat.card == (size_t)context; }) > 1)
    return invalid("two ranks have one GPU");
  comm->helper = std::thread([comm] { comm->help(); });
  return ncclSuccess;
}

namespace {

// alone runs a call that may meet no other thread's on its communicator.
template <class Call> ncclResult_t alone(ncclComm_t comm, Call call) {
  if (comm->closed) return invalid("a communicator that has ended");
  if (!comm->claim()) return invalid("two threads on one communicator");
  ncclResult_t result = call();
  if (group_depth > 0) grouped = comm;
  else comm->release();
  return result;
}

// exchange puts work between two ranges on a stream.
ncclResult_t exchange(ncclComm_t comm, const void *from, void *into, size_t bytes, cudaStream_t stream, Work work) {
  return alone(comm, [&] {
    std::unique_lock guard(lock, std::defer_lock);
    for (; !guard.try_lock(); usleep(50))
      if (comm->cut) return ncclRemoteError; // the lock is with a sum that never ends
    if (context != comm->context) return invalid("an exchange on another card than the communicator's");
    if (!is_device_memory(from, bytes) || !is_device_memory(into, bytes))
      return invalid("an exchange outside every allocation");
    if (captures(stream)) return invalid("an exchange in a capture, which all ranks would have to make together");
    if (enqueue(stream, work)) return ncclUnhandledCudaError;
    comm->unbegun.push_back(end_of(stream));
    return ncclSuccess;
  });
}

} // namespace

EXPORT ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *error) {
  return alone(comm, [&] { return *error = comm->cut ? ncclRemoteError : ncclSuccess, ncclSuccess; });
}

// A communicator that has ended keeps its memory, so that a later use can be refused.
EXPORT ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  return alone(comm, [&] {
    if (comm->cut) return invalid("a communicator was destroyed after a fault, which waits for ever");
    comm->closed = true, comm->helper.join();
    if (!comm->unbegun.empty()) return invalid("a communicator was destroyed before its sums ran");
    comm->barrier(), munmap(comm->seats, comm->size * sizeof(Seat));
    return ncclSuccess;
  });
}

EXPORT ncclResult_t ncclCommAbort(ncclComm_t comm) {
  return alone(comm, [&] {
    comm->aborted = comm->closed = true;
    comm->helper.join();
    return ncclSuccess;
  });
}

EXPORT ncclResult_t ncclGroupStart() { return group_depth++, ncclSuccess; }

EXPORT ncclResult_t ncclGroupEnd() {
  if (group_depth == 0) return invalid("a group ends on a thread that began none");
  if (--group_depth == 0 && grouped) std::exchange(grouped, nullptr)->release();
  return ncclSuccess;
}

EXPORT ncclResult_t ncclAllReduce(const void *from, void *into, size_t count, ncclDataType_t type,
                                  ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
  if (type != ncclFloat32 || operation != ncclSum) return invalid("not a sum of floats");
  Work sum = [=] { return comm->sum((const float *)from, (float *)into, count); };
  return exchange(comm, from, into, 4 * count, stream, sum);
}

EXPORT ncclResult_t ncclBroadcast(const void *from, void *into, size_t count, ncclDataType_t type, int root,
                                  ncclComm_t comm, cudaStream_t stream) {
  if (type != ncclUint8 || root < 0 || root >= comm->size) return invalid("not a broadcast of one rank's bytes");
  Work broadcast = [=] { return comm->broadcast((const char *)from, (char *)into, count, root); };
  return exchange(comm, from, into, count, stream, broadcast);
}
