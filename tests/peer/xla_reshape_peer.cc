// XLA's own InferReshapeShape. Each line of standard input is one query:
//
//   sizes | dynamic flags | permutation | new sizes | inferred dimension
//   4 6 | 1 0 | 0 1 | 2 12 | -1
//
// Each answer is a line of JSON: the result's dynamic flags, or null where XLA refuses.
#include <cstdio>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "xla/service/shape_inference.h"
#include "xla/shape_util.h"

static std::vector<int64_t> NextList(std::istream &line) {
  std::string field;
  std::getline(line, field, '|');
  std::istringstream numbers(field);
  std::vector<int64_t> list;
  for (int64_t number; numbers >> number;) list.push_back(number);
  return list;
}

int main() {
  for (std::string text; std::getline(std::cin, text);) {
    std::istringstream line(text);
    const auto sizes = NextList(line), dynamic = NextList(line), permutation = NextList(line);
    const auto new_sizes = NextList(line), inferred = NextList(line);
    const xla::Shape operand = xla::ShapeUtil::MakeShape(
        xla::F32, sizes, std::vector<bool>(dynamic.begin(), dynamic.end()));
    const auto result =
        xla::ShapeInference::InferReshapeShape(operand, permutation, new_sizes, inferred.at(0));
    if (result.ok()) {
      std::printf("[");
      for (size_t i = 0; i < new_sizes.size(); ++i)
        std::printf("%s%s", i ? "," : "", result->is_dynamic_dimension(i) ? "true" : "false");
      std::printf("]\n");
    } else {
      std::printf("null\n");
    }
    std::fflush(stdout);
  }
}
