// Streams and events. The legacy stream and the synchronous copies are refused or absent: they have
// no place in a capture, and tolk uses none.
#include "streams.h"

#include <algorithm>

using namespace standin;

std::set<CUstream> standin::streams;

namespace {

CUresult sticky; // as on a card, a fault fails every later call that waits

bool is_ahead(const CUevent_st &place) {
  return streams.count(place.stream) && place.stream->enqueued - place.stream->queue.size() < place.position;
}

CUresult reach(CUevent_st place) {
  while (is_ahead(place)) {
    Work work = std::move(place.stream->queue.front());
    place.stream->queue.pop_front();
    if (!sticky) sticky = work();
  }
  return sticky;
}

// wait_for counts a wait that leaves the card with nothing to do apart from one that only holds the host back.
// It is no wait if an earlier one has passed the place.
CUresult wait_for(CUevent_st place) {
  if (is_ahead(place)) counts[place.position == place.stream->enqueued ? "draining waits" : "pacing waits"]++;
  return reach(place);
}

} // namespace

CUresult standin::outside_capture(CUstream stream, const std::string &call) {
  if (!streams.count(stream))
    return refuse(CUDA_ERROR_INVALID_HANDLE, call + " on the legacy stream, or a destroyed one");
  if (!stream->capture) return CUDA_SUCCESS;
  stream->capture->spoiled = true;
  return refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, call + " during a capture");
}

CUresult standin::enqueue(CUstream stream, Work work) {
  if (!streams.count(stream)) return refuse(CUDA_ERROR_INVALID_HANDLE, "work on the legacy stream, or a destroyed one");
  if (stream->capture) capture_node(stream, std::move(work));
  else stream->queue.push_back(std::move(work)), stream->enqueued++;
  return CUDA_SUCCESS;
}

Work standin::end_of(CUstream stream) {
  return [place = CUevent_st{stream, stream->enqueued}] { return reach(place); };
}

bool standin::captures(CUstream stream) { return streams.count(stream) && stream->capture; }

bool standin::any_stream_captures() { return std::any_of(streams.begin(), streams.end(), captures); }

CUresult standin::finish_all() {
  for (CUstream stream : streams) {
    if (CUresult error = outside_capture(stream, "a wait for the context")) return error;
    wait_for({stream, stream->enqueued});
  }
  return sticky;
}

EXPORT CUresult cuCtxSynchronize() {
  ENTER;
  return finish_all();
}

EXPORT CUresult cuStreamCreate(CUstream *made, unsigned flags) {
  ENTER;
  if (flags != CU_STREAM_NON_BLOCKING)
    return refuse(CUDA_ERROR_NOT_SUPPORTED, "a stream that is tied to the legacy stream");
  return streams.insert(*made = new CUstream_st), CUDA_SUCCESS;
}

EXPORT CUresult cuStreamDestroy(CUstream stream) {
  ENTER;
  if (CUresult error = outside_capture(stream, __func__)) return error;
  reach({stream, stream->enqueued}), streams.erase(stream); // its address stays taken, for events that name it
  return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamSynchronize(CUstream stream) {
  ENTER;
  if (CUresult error = outside_capture(stream, __func__)) return error;
  return wait_for({stream, stream->enqueued});
}

// A query never waits, not even for the lock.
EXPORT CUresult cuStreamQuery(CUstream stream) {
  std::unique_lock guard(lock, std::try_to_lock);
  if (!guard) return CUDA_ERROR_NOT_READY;
  if (CUresult error = outside_capture(stream, __func__)) return error;
  return sticky || stream->queue.empty() ? sticky : CUDA_ERROR_NOT_READY;
}

EXPORT CUresult cuEventCreate(CUevent *made, unsigned) {
  ENTER;
  return *made = new CUevent_st, CUDA_SUCCESS;
}

EXPORT CUresult cuEventDestroy(CUevent event) {
  ENTER;
  return delete event, CUDA_SUCCESS;
}

EXPORT CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER;
  if (captures(stream)) return *event = {nullptr, 0, stream->capture, stream->frontier}, CUDA_SUCCESS;
  if (CUresult error = outside_capture(stream, __func__)) return error;
  return *event = {stream, stream->enqueued}, CUDA_SUCCESS;
}

EXPORT CUresult cuEventSynchronize(CUevent event) {
  ENTER;
  if (event->capture) return refuse(CUDA_ERROR_CAPTURED_EVENT, "a wait for an event of a capture");
  return wait_for(*event);
}

// Time passes by a microsecond for each piece of work on a stream.
EXPORT CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  ENTER;
  if (!end->stream || start->stream != end->stream)
    return refuse(CUDA_ERROR_INVALID_HANDLE, "the time between unrelated events");
  if (is_ahead(*end)) return CUDA_ERROR_NOT_READY;
  return *milliseconds = (end->position - start->position) / 1000.f, CUDA_SUCCESS;
}

EXPORT CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}

EXPORT CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  ENTER;
  if (event->capture) return capture_wait(stream, *event);
  if (CUresult error = outside_capture(stream, __func__)) return error;
  return enqueue(stream, [place = *event] { return reach(place); });
}

// standin_recover forgets a fault, for tests that cause one.
EXPORT void standin_recover() {
  std::lock_guard guard(lock);
  sticky = CUDA_SUCCESS;
}
