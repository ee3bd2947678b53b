// What streams and graphs know of each other.
#pragma once
#include <memory>
#include <set>

#include "driver.h"

namespace standin {

// Node is a launch in a graph, and the earlier ones that it follows.
struct Node {
  Work work;
  std::set<size_t> needs;
};

struct Capture {
  CUstream origin;
  std::vector<Node> nodes;
  bool spoiled = false; // by a call that it forbids
};

extern std::set<CUstream> streams;

// outside_capture checks a call that cannot be captured, or that tolk has no reason to capture.
CUresult outside_capture(CUstream, const std::string &call);
void capture_node(CUstream, Work);
// capture_wait has a stream follow an event of a capture, and so join that capture.
CUresult capture_wait(CUstream, const CUevent_st &);

} // namespace standin

struct CUstream_st {
  std::deque<standin::Work> queue;
  size_t enqueued = 0;
  std::shared_ptr<standin::Capture> capture;
  std::set<size_t> frontier; // the nodes that its next one follows
};

// An event is a place in a stream, or in a capture.
struct CUevent_st {
  CUstream stream = nullptr;
  size_t position = 0;
  std::shared_ptr<standin::Capture> capture;
  std::set<size_t> frontier;
};
