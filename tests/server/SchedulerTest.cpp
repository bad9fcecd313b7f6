#include "server/pool/Scheduler.h"

#include <gtest/gtest.h>

namespace kiln {
namespace {

using Ticket = std::unique_ptr<Scheduler::Ticket>;

bool runs(const Ticket &ticket) { return ticket->awaitSlot({}); }

TEST(Scheduler, ClientsTakeTurns) {
  Scheduler scheduler(1, 10);
  Ticket a1 = *scheduler.enqueue("a", false),
         a2 = *scheduler.enqueue("a", false),
         a3 = *scheduler.enqueue("a", false),
         b1 = *scheduler.enqueue("b", false);
  EXPECT_TRUE(runs(a1) && !runs(a2) && !runs(b1));
  a1.reset();
  EXPECT_TRUE(runs(a2));
  a2.reset();
  EXPECT_TRUE(runs(b1) && !runs(a3));
  b1.reset();
  EXPECT_TRUE(runs(a3));
}

TEST(Scheduler, TheSpareSlotStarvesNoLargeCompile) {
  Scheduler scheduler(1, 10);
  Ticket first = *scheduler.enqueue("a", false),
         own = *scheduler.enqueue("a", true),
         large = *scheduler.enqueue("b", false),
         small = *scheduler.enqueue("c", true),
         another = *scheduler.enqueue("d", true);
  EXPECT_TRUE(runs(small) && !runs(own) && !runs(large) && !runs(another));
  own.reset();
  first.reset();
  EXPECT_TRUE(runs(large) && !runs(another));
}

TEST(Scheduler, OneClientCannotFillTheQueue) {
  Scheduler scheduler(1, 2);
  Ticket running = *scheduler.enqueue("a", false),
         waiting = *scheduler.enqueue("a", false);
  EXPECT_TRUE(
      absl::IsResourceExhausted(scheduler.enqueue("a", false).status()));
  auto other = scheduler.enqueue("b", false);
  EXPECT_TRUE(other.ok());
  EXPECT_FALSE(scheduler.enqueue("c", false).ok());
  waiting.reset();
  EXPECT_TRUE(scheduler.enqueue("c", false).ok());
}

} // namespace
} // namespace kiln
