#include "flow/slicer.hpp"

#include <gtest/gtest.h>

namespace hitweave::flow {
namespace {

constexpr std::size_t kLargeBatch = 1 << 24;

TEST(HostSlices, OfFewThreadsStayInTheCache) {
  for (const std::size_t threads : {1U, 2U, 4U}) EXPECT_EQ(hits_of_host_slice(kLargeBatch, kLargeBatch, threads), 8192);
}

TEST(HostSlices, GrowWithTheThreadsUpToALimit) {
  EXPECT_EQ(hits_of_host_slice(kLargeBatch, kLargeBatch, 8), 16384);
  EXPECT_EQ(hits_of_host_slice(kLargeBatch, kLargeBatch, 16), 32768);
  EXPECT_EQ(hits_of_host_slice(kLargeBatch, kLargeBatch, 64), 32768);
}

TEST(HostSlices, ShrinkTowardsTheEndOfABatch) {
  EXPECT_EQ(hits_of_host_slice(kLargeBatch, 160000, 16), 10000);
  EXPECT_EQ(hits_of_host_slice(kLargeBatch, 100, 16), 8192);
}

TEST(HostSlices, OfASmallBatchKeepAllThreadsBusyButFillTheLanes) {
  EXPECT_EQ(hits_of_host_slice(256000, 256000, 16), 4000);
  EXPECT_EQ(hits_of_host_slice(10000, 10000, 16), 2048);
}

}  // namespace
}  // namespace hitweave::flow
