// The incremental solver against plain progressive filling, done again at every event.
#include "support/workspace.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <random>

extern "C" {
#include "base/options.h"
#include "model/varying.h"
}

namespace
{

struct Flow {
    event done;
    double start, amount, penalty, cap, end;
    std::vector<std::pair<size_t, uint32_t>> weights; // by resource, in twentieths
};

struct Change {
    double date;
    size_t resource;
    double capacity;
};

struct Problem {
    std::vector<double> capacities;
    std::vector<Flow> flows;
    std::vector<Change> changes; // by date
};

// The level at which each resource would be full, given the rates already fixed.
std::vector<double> fillingLevels(const Problem &problem, const std::vector<size_t> &active,
                                  const std::vector<double> &rates)
{
    std::vector<double> room = problem.capacities, load(room.size());
    for (const size_t i : active) {
        for (const auto &[resource, weight] : problem.flows[i].weights) {
            room[resource] -= rates[i] * weight / 20;
            load[resource] += rates[i] == 0 ? weight / (20 * problem.flows[i].penalty) : 0;
        }
    }
    for (size_t resource = 0; resource < room.size(); resource++)
        room[resource] = load[resource] > 0 ? room[resource] / load[resource] : INFINITY;
    return room;
}

std::vector<double> exactRates(const Problem &problem, const std::vector<size_t> &active)
{
    std::vector<double> rates(problem.flows.size());
    for (size_t left = active.size(); left;) {
        const std::vector<double> levels = fillingLevels(problem, active, rates);
        std::vector<double> limits(rates.size(), INFINITY);
        for (const size_t i : active) {
            const Flow &flow = problem.flows[i];
            if (rates[i] != 0)
                continue;
            limits[i] = flow.cap * flow.penalty;
            for (const auto &step : flow.weights)
                limits[i] = std::min(limits[i], levels[step.first]);
        }
        const double lowest = *std::min_element(limits.begin(), limits.end());
        for (const size_t i : active) {
            if (limits[i] <= lowest * (1 + 1e-12)) {
                rates[i] = lowest / problem.flows[i].penalty;
                left--;
            }
        }
    }
    return rates;
}

std::vector<double> exactEnds(Problem problem)
{
    std::vector<double> ends(problem.flows.size());
    for (double now = 0;;) {
        std::vector<size_t> active;
        double next = INFINITY;
        for (const Change &change : problem.changes) {
            if (change.date > now)
                next = std::min(next, change.date);
            else
                problem.capacities[change.resource] = change.capacity;
        }
        for (size_t i = 0; i < ends.size(); i++) {
            if (problem.flows[i].start > now)
                next = std::min(next, problem.flows[i].start);
            else if (ends[i] == 0)
                active.push_back(i);
        }
        const std::vector<double> rates = exactRates(problem, active);
        for (const size_t i : active)
            next = std::min(next, now + problem.flows[i].amount / rates[i]);
        if (next == INFINITY)
            return ends;
        for (const size_t i : active) {
            problem.flows[i].amount -= rates[i] * (next - now);
            ends[i] = problem.flows[i].amount / rates[i] < 1e-9 ? next : 0;
        }
        now = next;
    }
}

// A flow that crosses a resource whose capacity changes.
struct Follower {
    varying state;
    Flow *flow;
    const Problem *problem;
    std::vector<path_step> steps;
};

course follow(varying *state)
{
    Follower &follower = *reinterpret_cast<Follower *>(state);
    const Flow &flow = *follower.flow;
    if (flow.start >= engine_horizon())
        return {{}, false, flow.start};
    double until = INFINITY;
    for (size_t i = 0; i < flow.weights.size(); i++) {
        double capacity = follower.problem->capacities[flow.weights[i].first];
        for (const Change &change : follower.problem->changes) {
            if (change.resource == flow.weights[i].first && change.date < engine_horizon())
                capacity = change.capacity;
            else if (change.resource == flow.weights[i].first)
                until = std::min(until, change.date);
        }
        resource_set_capacity(follower.steps[i].resource, capacity);
    }
    path way{flow.penalty, flow.cap, 0, 0, static_cast<uint32_t>(follower.steps.size()), follower.steps.data()};
    path_finish(&way);
    return {way, true, until};
}

bool meetsChange(const Problem &problem, const Flow &flow)
{
    return std::ranges::any_of(problem.changes, [&](const Change &change) {
        return std::ranges::any_of(flow.weights, [&](const auto &step) { return step.first == change.resource; });
    });
}

void simulate(Problem &problem)
{
    static const varying_class following{
        follow, [](varying *state) { reinterpret_cast<Follower *>(state)->flow->end = engine_now; }};
    std::deque<Follower> followers;
    options_reset();
    engine_now = 0;
    std::vector<resource *> resources;
    resources.reserve(problem.capacities.size());
    for (const double capacity : problem.capacities)
        resources.push_back(resource_create(capacity));
    for (Flow &flow : problem.flows) {
        std::vector<path_step> steps;
        steps.reserve(flow.weights.size());
        for (const auto &[resource, weight] : flow.weights)
            steps.push_back({resources[resource], weight});
        if (meetsChange(problem, flow)) {
            followers.push_back({{}, &flow, &problem, steps});
            varying_start(&followers.back().state, &following, flow.amount);
            continue;
        }
        path way{flow.penalty, flow.cap, 0, 0, static_cast<uint32_t>(steps.size()), steps.data()};
        path_finish(&way);
        flow.done.fire = [](event *done) { reinterpret_cast<Flow *>(done)->end = engine_now; };
        flow_start(&way, flow.start, flow.amount, &flow.done);
    }
    engine_run();
    for (resource *each : resources)
        resource_destroy(each);
}

// Few distinct values make ties, which regular programs are full of.
Problem randomProblem(unsigned seed, size_t resourceCount, size_t flowCount, size_t changeCount = 0)
{
    std::mt19937 random(seed);
    const unsigned variety = seed % 2 ? 3 : 1000;
    auto pick = [&](double low, double high) {
        return low + (high - low) * static_cast<double>(random() % variety) / variety;
    };
    Problem problem;
    for (size_t i = 0; i < resourceCount; i++)
        problem.capacities.push_back(pick(1, 5));
    for (size_t i = 0; i < flowCount; i++) {
        Flow flow{{}, pick(0, 6), pick(1, 10), pick(1, 3), random() % 5 ? INFINITY : pick(0.1, 2), 0, {}};
        for (size_t resource = random() % resourceCount; resource < resourceCount;
             resource += 1 + random() % resourceCount)
            flow.weights.emplace_back(resource, flow.weights.empty() || random() % 2 ? 20 + random() % 2 : 1);
        problem.flows.push_back(flow);
    }
    for (size_t i = 0; i < changeCount; i++)
        problem.changes.push_back({pick(0, 12), random() % resourceCount, pick(0.5, 8)});
    std::ranges::sort(problem.changes, {}, &Change::date);
    return problem;
}

} // namespace

TEST(Sharing, SharesAreInverseToPenalties)
{
    // Rates 2 and 1 of 3 until the first ends at 4 / 2 = 2; the second then has 6 - 2 left at rate 3.
    Problem problem{{3}, {{{}, 0, 4, 1, INFINITY, 0, {{0, 20}}}, {{}, 0, 6, 2, INFINITY, 0, {{0, 20}}}}, {}};
    simulate(problem);
    EXPECT_DOUBLE_EQ(problem.flows[0].end, 2);
    EXPECT_DOUBLE_EQ(problem.flows[1].end, 2 + 4.0 / 3);
}

TEST(Sharing, IsExactOnSmallProblemsWhoseCapacitiesMayChange)
{
    for (unsigned seed = 0; seed < 1000; seed++) {
        Problem problem = randomProblem(seed, 1 + seed % 17, 1 + seed % 40, seed < 400 ? 0 : 1 + seed % 11);
        const std::vector<double> expected = exactEnds(problem);
        simulate(problem);
        for (size_t i = 0; i < expected.size(); i++)
            ASSERT_NEAR(problem.flows[i].end, expected[i], 1e-6 * expected[i]) << "seed " << seed << ", flow " << i;
    }
}

TEST(Sharing, IsCloseInACrowd)
{
    for (unsigned seed = 0; seed < 6; seed++) {
        Problem problem = randomProblem(seed, 4, 400, seed < 4 ? 0 : 5);
        const std::vector<double> expected = exactEnds(problem);
        simulate(problem);
        double error = 0;
        for (size_t i = 0; i < expected.size(); i++)
            error += std::abs(problem.flows[i].end / expected[i] - 1);
        EXPECT_LT(error / static_cast<double>(expected.size()), 0.005) << "seed " << seed;
    }
}

// Many copies of each flow, on resources that many times as large, end when the one would.
TEST(Sharing, IsCloseInAVastCrowd)
{
    const int copies = 400;
    for (unsigned seed = 0; seed < 6; seed += 2) {
        Problem few = randomProblem(seed, 6, 300), many;
        for (Flow &flow : few.flows)
            flow.cap = INFINITY;
        const std::vector<double> expected = exactEnds(few);
        for (const double capacity : few.capacities)
            many.capacities.push_back(copies * capacity);
        for (int copy = 0; copy < copies; copy++)
            many.flows.append_range(few.flows);
        simulate(many);
        double error = 0;
        for (size_t i = 0; i < many.flows.size(); i++)
            error += std::abs(many.flows[i].end / expected[i % expected.size()] - 1);
        EXPECT_LT(error / static_cast<double>(many.flows.size()), 0.005) << "seed " << seed;
        EXPECT_NEAR(std::ranges::max(many.flows, {}, &Flow::end).end / std::ranges::max(expected), 1, 0.002);
    }
}
