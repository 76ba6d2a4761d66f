// Explains the logit bug of December 2023 from C++.
#include <cstdio>
#include <exception>
#include <sfpusim/sfpusim.hpp>

int main() {
  try {
    sfpusim::Request request;
    request.op = "logit";
    request.release = "2023-12";
    request.params["eps"] = 0.64453125;
    request.inputs = {{"uniform:0:0.99"}};
    request.shape = {9, 5, 160, 96};
    request.seed = 7340822;

    const sfpusim::Report report = sfpusim::explain(request);
    std::printf("PCC %.9f\n", report.pcc);
    for (const sfpusim::Finding& cause : report.causes) {
      std::printf("%s at %s: %.1f%%\n", cause.kind.c_str(), cause.site.c_str(), 100 * cause.share);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
