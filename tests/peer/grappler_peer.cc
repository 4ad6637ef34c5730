// The peer: TensorFlow's own GraphProperties, called in-process with no Python and no RPC.
//
//   grappler_peer answer GRAPH.pb    every node's output properties, as JSON
//   grappler_peer answer -           the same for each path on standard input, a line each
//   grappler_peer time GRAPH.pb N    median milliseconds over N runs, as JSON
//
// Each mode gives Grappler its best setting: answers use aggressive inference (its most
// precise), timings do not (its fastest). A timed run does the work of one Infer call:
// parse the bytes, infer, serialize each node's properties.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/grappler/costs/graph_properties.h"
#include "tensorflow/core/grappler/grappler_item.h"

using tensorflow::grappler::GraphProperties;
using tensorflow::grappler::GrapplerItem;
using Clock = std::chrono::steady_clock;

[[noreturn]] static void Fail(const std::string &message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::exit(1);
}

static void Parse(const std::string &bytes, GrapplerItem *item) {
  if (!item->graph.ParseFromString(bytes)) Fail("not a binary GraphDef");
}

static std::string ReadFile(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) Fail("cannot open " + path);
  std::stringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

static void Infer(GraphProperties *properties, bool aggressive) {
  auto status = properties->InferStatically(/*assume_valid_feeds=*/true, aggressive,
                                            /*include_tensor_values=*/false);
  if (!status.ok()) Fail(status.ToString());
}

// Prints one list per node, in graph order: [[dtype, dims or null], ...].
static void PrintAnswer(const std::string &bytes) {
  GrapplerItem item;
  Parse(bytes, &item);
  GraphProperties properties(item);
  Infer(&properties, /*aggressive=*/true);
  const char *node_separator = "";
  std::printf("[");
  for (const auto &node : item.graph.node()) {
    std::printf("%s[", node_separator);
    node_separator = ",";
    const char *separator = "";
    for (const auto &tensor : properties.GetOutputProperties(node.name())) {
      std::printf("%s[%d,", separator, static_cast<int>(tensor.dtype()));
      separator = ",";
      if (tensor.shape().unknown_rank()) {
        std::printf("null]");
        continue;
      }
      std::printf("[");
      for (int i = 0; i < tensor.shape().dim_size(); ++i)
        std::printf("%s%lld", i ? "," : "", static_cast<long long>(tensor.shape().dim(i).size()));
      std::printf("]]");
    }
    std::printf("]");
  }
  std::printf("]\n");
  std::fflush(stdout);
}

static double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

static void PrintTimes(const std::string &bytes, int runs) {
  auto ms = [](Clock::duration d) { return std::chrono::duration<double, std::milli>(d).count(); };
  std::vector<double> parse, infer, total;
  int nodes = 0;
  for (int run = -1; run < runs; ++run) {  // run -1 warms up
    Clock::time_point start = Clock::now(), parsed, inferred;
    {
      GrapplerItem item;
      Parse(bytes, &item);
      parsed = Clock::now();
      GraphProperties properties(item);
      Infer(&properties, /*aggressive=*/false);
      inferred = Clock::now();
      std::string reply;
      for (const auto &node : item.graph.node()) {
        reply += node.name();
        for (const auto &t : properties.GetInputProperties(node.name())) t.AppendToString(&reply);
        for (const auto &t : properties.GetOutputProperties(node.name())) t.AppendToString(&reply);
      }
      nodes = item.graph.node_size();
    }
    if (run < 0) continue;
    parse.push_back(ms(parsed - start));
    infer.push_back(ms(inferred - parsed));
    total.push_back(ms(Clock::now() - start));
  }
  std::printf("{\"nodes\":%d,\"parse_ms\":%.3f,\"infer_ms\":%.3f,\"total_ms\":%.3f}\n", nodes,
              Median(parse), Median(infer), Median(total));
}

int main(int argc, char **argv) {
  const std::string mode = argc > 2 ? argv[1] : "";
  if (mode != "answer" && !(mode == "time" && argc > 3 && std::atoi(argv[3]) > 0))
    Fail("usage: grappler_peer answer GRAPH.pb | time GRAPH.pb RUNS");
  if (mode == "time")
    PrintTimes(ReadFile(argv[2]), std::atoi(argv[3]));
  else if (std::string(argv[2]) != "-")
    PrintAnswer(ReadFile(argv[2]));
  else
    for (std::string path; std::getline(std::cin, path);) PrintAnswer(ReadFile(path));
}
