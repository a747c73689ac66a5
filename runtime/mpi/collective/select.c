/* Chooses algorithms by name, and by Open MPI's decision tables as SimGrid publishes them. */
#include "base/text.h"
#include "mpi/collective/algorithms.h"

#include <stdio.h>
#include <string.h>

static const struct algorithm *const lists[COLLECTIVE_COUNT] = {
    allgather_algorithms, allgatherv_algorithms,     allreduce_algorithms, alltoall_algorithms,
    alltoallv_algorithms, barrier_algorithms,        bcast_algorithms,     gather_algorithms,
    reduce_algorithms,    reduce_scatter_algorithms, scatter_algorithms,
};

#define LINEAR "ompi_basic_linear"
#define BINOMIAL "ompi_binomial"
#define KNOMIAL "mvapich2_knomial_intra_node"
#define PIPELINE "ompi_pipeline"
#define IN_ORDER "ompi_in_order_binary"
#define SEGMENTED "ompi_ring_segmented"
#define NEIGHBOUR "ompi_neighborexchange"
#define HALVING "ompi_basic_recursivehalving"
#define BUTTERFLY "ompi_butterfly"
#define DOUBLING "ompi_recursivedoubling"
#define NONBLOCKING "ompi_linear_nb"

/* "P<n" starts the rules for fewer than n ranks, and "P" those for the rest. "name<m" holds below m bytes. */
static const char *const ompi_tables[COLLECTIVE_COUNT][2] = {
    [COLLECTIVE_ALLGATHER] = {"P<3 pair P<32 rdb P<64 rdb<1K " NEIGHBOUR "<64K ring P<128 rdb<512 " NEIGHBOUR
                              "<64K ring "
                              "P<256 rdb<512 " NEIGHBOUR "<128K ring<512K " NEIGHBOUR "<1M ring "
                              "P<512 rdb<32 bruck<128 rdb<1K " NEIGHBOUR "<128K ring<512K " NEIGHBOUR "<1M ring "
                              "P<1024 rdb<64 bruck<256 rdb<2K " NEIGHBOUR
                              " P<2048 rdb<4 bruck<8 rdb<16 bruck<32 rdb<256 bruck<512 rdb<4K " NEIGHBOUR
                              " P<4096 bruck<32 rdb<128 bruck<512 rdb<4K " NEIGHBOUR
                              " P rdb<2 bruck<8 rdb<16 bruck<512 rdb<4K " NEIGHBOUR},
    [COLLECTIVE_ALLGATHERV] = {"P<3 mpich_ring<2K pair<4K mpich_ring<8K pair "
                               "P<8 GB<256 " NEIGHBOUR "<4K mpich_ring<8K " NEIGHBOUR "<16K ompi_bruck<256K " NEIGHBOUR
                               " P<16 GB<1K ompi_bruck "
                               "P<32 GB<128 ompi_bruck<256K mpich_ring P<64 GB<256 ompi_bruck<8K mpich_ring P<128 "
                               "GB<256 ompi_bruck<4K mpich_ring "
                               "P<256 ompi_bruck<1K " NEIGHBOUR "<64K mpich_ring P<512 ompi_bruck<1K mpich_ring "
                               "P<1024 ompi_bruck<512 GB<1K ompi_bruck<4K " NEIGHBOUR
                               "<1M mpich_ring P ompi_bruck<4K " NEIGHBOUR},
    [COLLECTIVE_ALLREDUCE] =
        {"P<4 lr<8 rdb<4K lr<8K rdb<16K lr<64K " SEGMENTED "<256K rab_rdb P<8 lr<16 rdb<8K rab_rdb P<16 rdb<8K rab_rdb "
         "P<32 " SEGMENTED "<64 rdb<4K rab_rdb P<64 " SEGMENTED "<128 rab_rdb P<128 rdb<256K rab_rdb "
         "P<256 redbcast<128K rdb<256K rab_rdb P<512 redbcast<4K rab_rdb P<2048 redbcast<2K rdb<16K rab_rdb "
         "P<4096 redbcast<2K " SEGMENTED "<4K rdb<16K rab_rdb P redbcast<2K " SEGMENTED "<16K rdb<32K rab_rdb",
         "P<4 rdb<128K redbcast P<8 rdb P<16 rdb<1M redbcast P<128 rdb P<256 redbcast<128K rdb<512K redbcast "
         "P<512 redbcast<4K rdb<512K redbcast P redbcast<2K rdb"},
    [COLLECTIVE_ALLTOALL] =
        {"P<3 pair<2 basic_linear<4 pair<16 basic_linear<64 pair<256 basic_linear<4K pair<32K basic_linear<1M pair "
         "P<8 basic_linear<512K pair<1M basic_linear P<16 basic_linear P<32 basic_linear<4 bruck<512 basic_linear "
         "P<64 bruck<512 basic_linear P<256 bruck<1K basic_linear<256K pair P<512 bruck<1K basic_linear<32K pair "
         "P<1024 bruck<512 basic_linear<256K pair P<2048 bruck<512 basic_linear P<4096 bruck<1K basic_linear "
         "P bruck<2K basic_linear"},
    [COLLECTIVE_ALLTOALLV] = {"P<4 pair P<64 " LINEAR " P<128 pair P<256 " LINEAR " P<1024 pair P " LINEAR},
    [COLLECTIVE_BARRIER] = {"P<4 " DOUBLING " P<8 " LINEAR " P<64 " DOUBLING
                            " P<256 ompi_bruck P<512 ompi_tree P<1024 ompi_bruck P<4096 ompi_tree "
                            "P ompi_bruck"},
    [COLLECTIVE_BCAST] = {"P<4 " PIPELINE "<32 NTSB<256 " PIPELINE "<512 " KNOMIAL "<1K NTSL<32K NTSB<128K " PIPELINE
                          "<256K NTSL<512K binomial_tree<1M NTSB "
                          "P<8 NTSB<64 binomial_tree<128 NTSB<2K binomial_tree<8K NTSL<1M " PIPELINE " P<16 " KNOMIAL
                          "<8 NTSB<64 " KNOMIAL "<4K NTSB<16K binomial_tree<32K NTSL "
                          "P<32 " KNOMIAL "<4K binomial_tree<1M scatter_rdb_allgather P<64 binomial_tree<2K " KNOMIAL
                          " P<128 " KNOMIAL " P<256 binomial_tree<2 NTSB<16K NTSL<32K NTSB<64K " KNOMIAL
                          " P<1024 " KNOMIAL "<16K ompi_split_bintree<32K " KNOMIAL " P<2048 " KNOMIAL
                          "<512K scatter_rdb_allgather P<4096 " KNOMIAL "<256K scatter_rdb_allgather "
                          "P " KNOMIAL "<8K NTSB<16K " KNOMIAL "<256K scatter_rdb_allgather"},
    [COLLECTIVE_GATHER] = {"P<4 ompi_linear_sync<2 " LINEAR "<4 " BINOMIAL "<32K " LINEAR "<64K " BINOMIAL
                           "<128K ompi_linear_sync "
                           "P<8 " BINOMIAL "<1K " LINEAR "<8K " BINOMIAL "<32K " LINEAR
                           "<256K ompi_linear_sync P<256 " BINOMIAL " P<512 " BINOMIAL "<2K " LINEAR "<8K " BINOMIAL
                           " P " BINOMIAL},
    [COLLECTIVE_REDUCE] = {"P<4 " LINEAR "<8 ompi_binary<16 " PIPELINE "<32 " LINEAR "<256K " PIPELINE
                           "<512K ompi_chain<1M " PIPELINE " P<8 ompi_binary<4K ompi_chain<64K " BINOMIAL
                           "<256K " LINEAR "<512K " BINOMIAL "<1M " LINEAR " P<16 ompi_binary<8K " BINOMIAL
                           " P<32 ompi_binary<4K " BINOMIAL " P<256 " BINOMIAL " P<512 " BINOMIAL "<8K " IN_ORDER
                           "<16K " BINOMIAL " P<2048 " BINOMIAL " P<4096 " BINOMIAL "<512 " IN_ORDER "<1K " BINOMIAL
                           "<8K " IN_ORDER "<16K " BINOMIAL " P " BINOMIAL "<16 " IN_ORDER "<32 " BINOMIAL
                           "<1K " IN_ORDER "<2K " BINOMIAL "<8K " IN_ORDER "<16K " BINOMIAL,
                           "P<4 " IN_ORDER "<8 " LINEAR " P<8 " LINEAR " P<16 " IN_ORDER "<1K " LINEAR "<8K " IN_ORDER
                           "<16K " LINEAR "<256K " IN_ORDER " P<128 " IN_ORDER " P<256 " IN_ORDER "<512 " LINEAR
                           "<1K " IN_ORDER " P " IN_ORDER},
    [COLLECTIVE_REDUCE_SCATTER] = {"P<4 ompi_ring<64K " BUTTERFLY "<128K ompi_ring P<8 default<8 " HALVING
                                   "<256K ompi_ring P<32 " HALVING "<256K ompi_ring "
                                   "P<64 default<64 " HALVING "<2K " BUTTERFLY "<512K ompi_ring "
                                   "P<128 default<256 " HALVING "<512 " BUTTERFLY "<2K " HALVING "<4K " BUTTERFLY
                                   " P<256 default<256 " HALVING "<512 " BUTTERFLY " P<512 default<256 " HALVING
                                   "<1K " BUTTERFLY " P<1024 default<512 " HALVING "<2K " BUTTERFLY "<8K " HALVING
                                   "<16K " BUTTERFLY " P<2048 default<512 " HALVING "<4K " BUTTERFLY "<16K " HALVING
                                   "<32K " BUTTERFLY " P<4096 default<512 " HALVING "<4K " BUTTERFLY
                                   " P default<1K " HALVING "<8K " BUTTERFLY,
                                   "P default"},
    [COLLECTIVE_SCATTER] = {"P<4 " NONBLOCKING "<2 " LINEAR "<128K " NONBLOCKING "<256K " LINEAR " P<8 " BINOMIAL
                            "<2K " LINEAR "<4K " BINOMIAL "<8K " LINEAR "<32K " NONBLOCKING "<1M " LINEAR
                            " P<16 " BINOMIAL "<16K " NONBLOCKING "<1M " LINEAR " P<32 " BINOMIAL "<16K " LINEAR
                            "<32K " NONBLOCKING " P<64 " BINOMIAL "<512 " NONBLOCKING "<8K " BINOMIAL
                            "<16K " NONBLOCKING " P " BINOMIAL "<512 " NONBLOCKING},
};

struct rule {
    int64_t rank_limit, byte_limit;
    collective_function *run;
};

typedef VECTOR(struct rule) rule_list;

struct algorithm_choice default_algorithms;

/* The end of the list if there is none. */
static const struct algorithm *algorithm_named(enum collective collective, const char *name)
{
    const struct algorithm *algorithm = lists[collective];
    while (algorithm->name && !text_equal(algorithm->name, name))
        algorithm++;
    return algorithm;
}

static void parse_table(enum collective collective, const char *table, rule_list *rules)
{
    char *copy = text_copy(table), *rest = copy;
    int64_t rank_limit = 0;
    for (char *word; (word = text_next_field(&rest, " "));) {
        const char *name = strsep(&word, "<");
        int64_t limit = word ? strtoll(word, &word, 10) : INT64_MAX;
        if (word && *word)
            limit <<= *word == 'K' ? 10 : 20;
        if (text_equal(name, "P"))
            rank_limit = limit;
        else
            VECTOR_PUSH(rules, (struct rule){rank_limit, limit, algorithm_named(collective, name)->run});
    }
    free(copy);
}

collective_function *ompi_choice(enum collective collective, int ranks, int64_t bytes, bool is_commutative)
{
    static rule_list parsed[COLLECTIVE_COUNT][2];
    rule_list *rules = &parsed[collective][!is_commutative];
    if (!rules->count)
        parse_table(collective, ompi_tables[collective][!is_commutative], rules);
    VECTOR_EACH (rule, rules)
        if (ranks < rule->rank_limit && bytes < rule->byte_limit)
            return rule->run;
    return algorithm_named(collective, "default")->run;
}

void collectives_init(void)
{
    static const char *const selectors[] = {
        [SELECTOR_MPICH] = "mpich", [SELECTOR_OMPI] = "ompi", [SELECTOR_DEFAULT] = "default"};
    for (int collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        char *const *option = &options.algorithms[collective];
        struct suggestion suggestion = {.typed = *option ? *option : selectors[options.selector]};
        default_algorithms.chosen[collective] = algorithm_named((enum collective)collective, suggestion.typed);
        if (default_algorithms.chosen[collective]->run)
            continue;
        for (const struct algorithm *algorithm = lists[collective]; algorithm->name; algorithm++)
            suggestion_offer(&suggestion, algorithm->name);
        fatal_at(option_place(option), "unknown algorithm '%s' for option '%s'%s", *option, option_name(option),
                 suggestion.best ? suggestion_text(&suggestion) : "; smpirun --help-coll lists them");
    }
}

const char *comm_algorithm_name(const struct comm *comm, enum collective collective)
{
    return (comm->algorithms ? comm->algorithms : &default_algorithms)->chosen[collective]->name;
}

bool comm_choose_algorithm(struct comm *comm, enum collective collective, const char *name)
{
    struct algorithm_choice choice = comm->algorithms ? *comm->algorithms : default_algorithms;
    choice.earlier = comm->algorithms;
    choice.chosen[collective] = algorithm_named(collective, name);
    if (choice.chosen[collective]->run)
        comm->algorithms = memory_duplicate(&choice, sizeof choice);
    return choice.chosen[collective]->run;
}

EXPORT void __rankfold_print_algorithms(FILE *stream);
EXPORT void __rankfold_print_algorithms(FILE *stream)
{
    fputs("| Option | Algorithms |\n|---|---|\n", stream);
    for (int collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        fprintf(stream, "| `%s` |", option_name(&options.algorithms[collective]));
        for (const struct algorithm *algorithm = lists[collective]; algorithm->name; algorithm++)
            fprintf(stream, " %s", algorithm->name);
        fputs(" |\n", stream);
    }
}
