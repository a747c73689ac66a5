#include "support/workspace.h"

#include <map>
#include <random>
#include <set>

extern "C" {
#include "base/heap.h"
#include "base/intervals.h"
#include "base/map.h"
#include "base/options.h"
}

TEST(Heap, AgreesWithASortedSet)
{
    std::mt19937 random(1);
    std::vector<heap_node> nodes(200);
    std::multiset<double> keys;
    heap subject{};
    for (int step = 0; step < 20000; step++) {
        heap_node *node = &nodes[random() % nodes.size()];
        if (node->position)
            keys.erase(keys.find(heap_key(&subject, node)));
        if (node->position && random() % 2)
            heap_remove(&subject, node);
        else
            heap_set(&subject, node, *keys.insert(static_cast<double>(random() % 50)));
        ASSERT_EQ(subject.count, keys.size());
        ASSERT_TRUE(keys.empty() || heap_top(&subject).key == *keys.begin());
    }
    heap_destroy(&subject);
}

TEST(Map, AgreesWithAnOrderedMap)
{
    std::mt19937 random(2);
    std::map<uint64_t, void *> oracle;
    std::vector<char> values(100);
    map subject{};
    for (int step = 0; step < 50000; step++) {
        const uint64_t key = random() % 300 << (random() % 2 * 32);
        ASSERT_EQ(map_get(&subject, key), oracle.contains(key) ? oracle[key] : nullptr);
        if (random() % 2) {
            map_put(&subject, key, oracle[key] = &values[random() % values.size()]);
        } else {
            map_remove(&subject, key);
            oracle.erase(key);
        }
        ASSERT_EQ(subject.count, oracle.size());
    }
    map_clear(&subject);
}

static double quantity(const char *text, unit kind)
{
    double value = 0;
    return quantity_parse(text, kind, &value) ? value : -1;
}

TEST(Units, ConvertToTheBaseUnit)
{
    EXPECT_DOUBLE_EQ(quantity("125MBps", UNIT_BYTES_PER_SECOND), 125e6);
    EXPECT_DOUBLE_EQ(quantity("10Gbps", UNIT_BYTES_PER_SECOND), 1.25e9);
    EXPECT_DOUBLE_EQ(quantity(" 2 KiBps ", UNIT_BYTES_PER_SECOND), 2048);
    EXPECT_DOUBLE_EQ(quantity("1EBps", UNIT_BYTES_PER_SECOND), 1e18);
    EXPECT_DOUBLE_EQ(quantity("50us", UNIT_SECONDS), 50e-6);
    EXPECT_DOUBLE_EQ(quantity("2m", UNIT_SECONDS), 120);
    EXPECT_DOUBLE_EQ(quantity("3gigaflops", UNIT_FLOPS), 3e9);
    for (const char *bad : {"", "fast", "-1Bps", "1KBps", "1mbps", "nan", "1e999", "1,5GBps"})
        EXPECT_EQ(quantity(bad, UNIT_BYTES_PER_SECOND), -1) << bad;
}

TEST(SizeTable, TakesTheLargestBoundaryStrictlyBelow)
{
    size_table table{};
    ASSERT_TRUE(size_table_parse("100:2:0.5; 0:1;", &table));
    EXPECT_EQ(size_table_value(&table, 0, 7), 7);
    EXPECT_EQ(size_table_value(&table, 100, 7), 1);
    EXPECT_EQ(size_table_value(&table, 101, 7), 52.5);
    EXPECT_FALSE(size_table_parse("0:x", &table));
    free(table.rows);
}

TEST(Options, TheCommandLineWinsOverThePlatform)
{
    options_reset();
    option_set("surf/precision", "1e-6", ORIGIN_COMMAND_LINE, {});
    option_set("precision/timing", "1e-3", ORIGIN_PLATFORM, {});
    option_set("network/crosstraffic", "OFF", ORIGIN_PLATFORM, {});
    EXPECT_EQ(options.timing_precision, 1e-6);
    EXPECT_FALSE(options.crosstraffic);
    EXPECT_FALSE(option_is_given(&options.weight_s));
}

TEST(Intervals, FindWhatAPlainSearchFinds)
{
    std::mt19937 random(5);
    std::vector<interval> all(300);
    std::vector<bool> present(all.size());
    interval *set = nullptr;
    for (int step = 0; step < 5000; step++) {
        const size_t chosen = random() % all.size();
        if (present[chosen]) {
            intervals_remove(&set, &all[chosen]);
        } else {
            all[chosen].start = random() % 5000;
            all[chosen].end = all[chosen].start + 1 + random() % 60;
            intervals_add(&set, &all[chosen]);
        }
        present[chosen] = !present[chosen];
        const uintptr_t start = random() % 5000, end = start + 1 + random() % 10;
        uintptr_t lowest = UINTPTR_MAX;
        for (size_t i = 0; i < all.size(); i++)
            if (present[i] && all[i].start < end && all[i].end > start)
                lowest = std::min(lowest, all[i].start);
        const interval *found = intervals_find(set, start, end, nullptr, nullptr);
        ASSERT_EQ(found ? found->start : UINTPTR_MAX, lowest);
    }
}
