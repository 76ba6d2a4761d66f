#include "sim/card/noc.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::card::loopback_test {
namespace {

TEST_CASE("What a core sends to itself lands at once, and only once") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  tensix::BlockCache cache(arch, false);
  Noc noc({arch}, cache);
  Core& sender = *noc.cores[0];
  const Core& other = *noc.cores[1];
  sender.l1()[0x100] = 7;
  NocRequest write{.kind = NocRequest::Kind::write,
                   .node = other.place.translated,
                   .start = sender.place.translated,
                   .remote = 0x200,
                   .local = 0x100,
                   .size = 16,
                   .acknowledged = true,
                   .multicast = true,
                   .includes_sender = GENERATE(false, true)};
  noc.send(sender, write, brisc, 0);
  CHECK(sender.l1()[0x200] == (write.includes_sender ? 7 : 0));
  sender.l1()[0x200] = 1;

  write.multicast = false;
  write.node = sender.place.translated;
  write.remote = 0x300;
  noc.send(sender, write, brisc, 0);
  CHECK(sender.l1()[0x300] == 7);

  noc.deliver(sender);
  CHECK(sender.l1()[0x200] == 1);
  CHECK(other.l1()[0x200] == 7);
  constexpr uint32_t write_answers = 0x204;
  CHECK(sender.niu(0).load(write_answers) == (write.includes_sender ? 3 : 2));
}

}  // namespace
}  // namespace sfpusim::card::loopback_test
