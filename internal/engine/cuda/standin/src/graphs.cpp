// Captures and graphs. A graph runs its nodes in any order that their edges allow, and in another each
// time, so that a missing edge shows in the results.
#include <algorithm>
#include <random>

#include "streams.h"

using namespace standin;

struct CUgraph_st {
  std::vector<Node> nodes;
};

struct CUgraphExec_st {
  std::shared_ptr<std::vector<Node>> nodes;
  size_t longest_path;
  size_t bytes; // of the card's memory
};

namespace {

// all_lead_to is true if the given nodes follow all the others.
bool all_lead_to(const std::vector<Node> &nodes, std::set<size_t> reached) {
  for (size_t i = nodes.size(); i-- > 0;) {
    if (!reached.count(i)) return false;
    reached.insert(nodes[i].needs.begin(), nodes[i].needs.end());
  }
  return true;
}

size_t longest_path(const std::vector<Node> &nodes) {
  std::vector<size_t> depths = {0};
  for (const Node &node : nodes) {
    size_t depth = 0;
    for (size_t need : node.needs) depth = std::max(depth, depths[need + 1]);
    depths.push_back(depth + 1);
  }
  return *std::max_element(depths.begin(), depths.end());
}

// run_with_needs runs a node, and before it only what it must follow.
CUresult run_with_needs(const std::vector<Node> &nodes, size_t index, std::vector<bool> &done) {
  if (done[index]) return CUDA_SUCCESS;
  std::vector<bool> due(index + 1);
  due[index] = true;
  for (size_t i = index + 1; i-- > 0;)
    if (due[i] && !done[i])
      for (size_t need : nodes[i].needs) due[need] = true;
  for (size_t i = 0; i <= index; i++) {
    if (!due[i] || done[i]) continue;
    done[i] = true;
    if (CUresult error = nodes[i].work()) return error;
  }
  return CUDA_SUCCESS;
}

// run takes the nodes in a random order, which lets one branch get far ahead of another.
CUresult run(const std::vector<Node> &nodes) {
  static std::mt19937 chance;
  std::vector<size_t> order(nodes.size());
  std::iota(order.begin(), order.end(), 0), std::shuffle(order.begin(), order.end(), chance);
  std::vector<bool> done(nodes.size());
  for (size_t index : order)
    if (CUresult error = run_with_needs(nodes, index, done)) return error;
  return CUDA_SUCCESS;
}

} // namespace

void standin::capture_node(CUstream stream, Work work) {
  std::vector<Node> &nodes = stream->capture->nodes;
  nodes.push_back({std::move(work), stream->frontier});
  stream->frontier = {nodes.size() - 1};
}

CUresult standin::capture_wait(CUstream stream, const CUevent_st &event) {
  if (!streams.count(stream)) return refuse(CUDA_ERROR_INVALID_HANDLE, "a wait on the legacy stream, or a dead one");
  if (event.capture->origin->capture != event.capture)
    return refuse(CUDA_ERROR_CAPTURED_EVENT, "a wait for an event of a capture that has ended");
  if (stream->capture && stream->capture != event.capture)
    return refuse(CUDA_ERROR_STREAM_CAPTURE_MERGE, "a wait for an event of another capture");
  stream->capture = event.capture;
  stream->frontier.insert(event.frontier.begin(), event.frontier.end());
  return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  ENTER;
  if (CUresult error = outside_capture(stream, __func__)) return error;
  if (mode > CU_STREAM_CAPTURE_MODE_RELAXED) return CUDA_ERROR_INVALID_VALUE;
  stream->capture = std::make_shared<Capture>(Capture{stream}), counts["captures"]++;
  return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  ENTER;
  if (!captures(stream) || stream->capture->origin != stream) return CUDA_ERROR_ILLEGAL_STATE;
  std::shared_ptr<Capture> capture = stream->capture;
  bool joined = all_lead_to(capture->nodes, stream->frontier);
  for (CUstream each : streams)
    if (each->capture == capture) each->capture = nullptr, each->frontier.clear();
  *graph = nullptr;
  if (capture->spoiled) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  if (!joined) return refuse(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a capture with a branch that was not joined");
  return *graph = new CUgraph_st{std::move(capture->nodes)}, CUDA_SUCCESS;
}

EXPORT CUresult cuGraphInstantiateWithFlags(CUgraphExec *made, CUgraph graph, unsigned long long) {
  ENTER;
  size_t bytes = driver_version() < 12040 ? graph->nodes.size() << 16 : 0;
  if (bytes > available_memory()) return CUDA_ERROR_OUT_OF_MEMORY;
  *made = new CUgraphExec_st{std::make_shared<std::vector<Node>>(graph->nodes), longest_path(graph->nodes), bytes};
  counts["live graphs"]++, counts["graph bytes"] += bytes, counts["captured launches"] += graph->nodes.size();
  return CUDA_SUCCESS;
}

EXPORT CUresult cuGraphDestroy(CUgraph graph) {
  ENTER;
  return delete graph, CUDA_SUCCESS;
}

EXPORT CUresult cuGraphExecDestroy(CUgraphExec exec) {
  ENTER;
  counts["live graphs"]--, counts["graph bytes"] -= exec->bytes;
  return delete exec, CUDA_SUCCESS;
}

EXPORT CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  ENTER;
  if (CUresult error = outside_capture(stream, __func__)) return error;
  counts["graph launches"]++, counts["launches on the longest path"] += exec->longest_path;
  return enqueue(stream, [graph = std::weak_ptr(exec->nodes)] {
    if (graph.expired()) return refuse(CUDA_ERROR_ILLEGAL_STATE, "a graph was destroyed before it ran");
    return run(*graph.lock());
  });
}
