/* The benchmark of `smpicalibrate measure`, for any MPI library:

       mpirun -n 2 ./benchmark SECONDS SEED LARGEST_BYTES within|between|anywhere

   Rank 0 chooses and times every step, and rank 1 obeys. The ranks need share no files: a line of output that reads
   "@NAME TEXT" asks for TEXT to be added to the file NAME. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_SIZES = 512, MOST_ROUNDS = 200, MOST_TRIPS = 200, POLLS = 100, TRIES = 5, PAGE_BYTES = 4096 };
enum { TAG_ORDER, TAG_DATA };
enum step { STEP_ECHO, STEP_SEND, STEP_RECEIVE_LATE, STEP_STOP };

struct sample {
    int bytes;
    double start, round_trip, send, isend, receive, copy, test, iprobe;
};

static char *outgoing, *incoming;
static int peer;
static double clock_seconds;
static unsigned long long random_state;

static int random_below(int limit)
{
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((random_state >> 33) % (unsigned)limit);
}

static void *allocate(size_t bytes)
{
    void *memory = NULL;
    if (posix_memalign(&memory, PAGE_BYTES, bytes) != 0) {
        fprintf(stderr, "benchmark: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return memset(memory, 1, bytes);
}

static void send_data(int bytes)
{
    MPI_Send(outgoing, bytes, MPI_BYTE, peer, TAG_DATA, MPI_COMM_WORLD);
}

static void receive_data(int bytes)
{
    MPI_Recv(incoming, bytes, MPI_BYTE, peer, TAG_DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void order(enum step step, int bytes, int amount)
{
    int words[] = {step, bytes, amount};
    MPI_Send(words, 3, MPI_INT, peer, TAG_ORDER, MPI_COMM_WORLD);
}

static void obey(void)
{
    for (;;) {
        int words[3];
        MPI_Recv(words, 3, MPI_INT, peer, TAG_ORDER, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        int step = words[0], bytes = words[1], amount = words[2];
        if (step == STEP_STOP)
            return;
        if (step == STEP_ECHO) {
            for (int i = 0; i < amount; i++) {
                receive_data(bytes);
                send_data(bytes);
            }
        } else if (step == STEP_SEND) {
            send_data(bytes);
        } else {
            struct timespec delay = {amount / 1000000, amount % 1000000 * 1000L};
            send_data(0);
            nanosleep(&delay, NULL);
            receive_data(bytes);
            send_data(0);
        }
    }
}

static double seconds_since(double start)
{
    double seconds = MPI_Wtime() - start - clock_seconds;
    return seconds > 0 ? seconds : 0;
}

static double time_clock(void)
{
    enum { CALLS = 10000 };
    double least = 1;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        double start = MPI_Wtime(), end = start;
        for (int i = 0; i < CALLS; i++)
            end = MPI_Wtime();
        if ((end - start) / CALLS < least)
            least = (end - start) / CALLS;
    }
    return least;
}

/* The mean of a run of them, which the peer must expect. */
static double time_round_trips(int bytes, int count)
{
    double start = MPI_Wtime();
    for (int i = 0; i < count; i++) {
        send_data(bytes);
        receive_data(bytes);
    }
    return seconds_since(start) / count;
}

static double estimate_round_trip(int bytes)
{
    order(STEP_ECHO, bytes, 2);
    time_round_trips(bytes, 1);
    return time_round_trips(bytes, 1);
}

static int send_waits(int bytes)
{
    double delay = 2e-3 + 4 * estimate_round_trip(bytes);
    int votes = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        order(STEP_RECEIVE_LATE, bytes, (int)(delay * 1e6));
        receive_data(0);
        double start = MPI_Wtime();
        send_data(bytes);
        votes += seconds_since(start) > delay / 2;
        receive_data(0);
    }
    return 2 * votes > TRIES;
}

/* One more than `largest` if no send waits. */
static int least_size_that_waits(int largest)
{
    int free = -1, waiting = 1;
    while (waiting <= largest && !send_waits(waiting)) {
        free = waiting;
        waiting = waiting <= largest / 2 ? 2 * waiting : largest + 1;
    }
    while (waiting - free > 1) {
        int middle = free + (waiting - free) / 2;
        *(send_waits(middle) ? &waiting : &free) = middle;
    }
    return waiting;
}

/* Each run of round trips follows another, so that it finds the caches as a program's loop would. */
static void time_exchanges(struct sample *sample)
{
    int bytes = sample->bytes;
    double estimate = estimate_round_trip(bytes);
    int count = estimate * MOST_TRIPS < 1e-3 ? MOST_TRIPS : 1 + (int)(1e-3 / estimate);
    order(STEP_ECHO, bytes, 2 * count + 2);
    time_round_trips(bytes, count);
    sample->round_trip = time_round_trips(bytes, count);

    double start = MPI_Wtime();
    send_data(bytes);
    sample->send = seconds_since(start);
    receive_data(bytes);

    MPI_Request request;
    start = MPI_Wtime();
    MPI_Isend(outgoing, bytes, MPI_BYTE, peer, TAG_DATA, MPI_COMM_WORLD, &request);
    sample->isend = seconds_since(start);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    receive_data(bytes);
}

/* Alone, a collective only copies the rank's own block. */
static double time_copy(int bytes)
{
    double start = MPI_Wtime();
    MPI_Alltoall(outgoing, bytes, MPI_BYTE, incoming, bytes, MPI_BYTE, MPI_COMM_SELF);
    return seconds_since(start);
}

static double time_late_receive(int bytes, double round_trip)
{
    order(STEP_SEND, bytes, 0);
    /* A sleep would cool the core. */
    for (double start = MPI_Wtime(); seconds_since(start) < 1.5 * round_trip + 2e-6;)
        continue;
    double start = MPI_Wtime();
    receive_data(bytes);
    return seconds_since(start);
}

static void time_failed_polls(struct sample *sample)
{
    MPI_Request request;
    int flag;
    double start = MPI_Wtime();
    for (int i = 0; i < POLLS; i++)
        MPI_Iprobe(peer, TAG_DATA, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    sample->iprobe = seconds_since(start) / POLLS;
    order(STEP_ECHO, 0, 2);
    time_round_trips(0, 1);

    MPI_Irecv(incoming, 0, MPI_BYTE, peer, TAG_DATA, MPI_COMM_WORLD, &request);
    start = MPI_Wtime();
    for (int i = 0; i < POLLS; i++)
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    sample->test = seconds_since(start) / POLLS;
    send_data(0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Powers of two, which programs favour, random sizes between them, and both sides of the change of protocol. */
static int choose_sizes(int *sizes, int largest, int waits_from)
{
    int count = 0;
    sizes[count++] = 0;
    sizes[count++] = largest;
    for (int power = 1; power < largest; power *= 2) {
        int parts = power < 8 ? 1 : power < 1 << 20 ? 8 : 2, width = power / parts;
        sizes[count++] = power;
        for (int part = 0; part < parts; part++) {
            sizes[count] = power + part * width + random_below(width);
            count += sizes[count] > power && sizes[count] < largest;
        }
    }
    if (waits_from > 0 && waits_from <= largest) {
        sizes[count++] = waits_from - 1;
        sizes[count++] = waits_from;
    }
    return count;
}

static void shuffle(int *sizes, int count)
{
    for (int i = count - 1; i > 0; i--) {
        int other = random_below(i + 1), size = sizes[i];
        sizes[i] = sizes[other];
        sizes[other] = size;
    }
}

static void print_row(const char *file, const char *call, int bytes, double start, double seconds)
{
    printf("@%s.csv MPI_%s,%d,%f,%e\n", file, call, bytes, start, seconds);
}

static void print_sample(const struct sample *sample)
{
    double send = sample->send < sample->round_trip ? sample->send : sample->round_trip;
    print_row("PingPong", "Send", sample->bytes, sample->start, send);
    print_row("PingPong", "Recv", sample->bytes, sample->start, sample->round_trip - send);
    print_row("Isend", "Isend", sample->bytes, sample->start, sample->isend);
    print_row("Recv", "Recv", sample->bytes, sample->start, sample->receive);
    print_row("Alltoall", "Alltoall", sample->bytes, sample->start, sample->copy);
    print_row("Test", "Test", 0, sample->start, sample->test);
    print_row("Iprobe", "Iprobe", 0, sample->start, sample->iprobe);
}

/* Sizes come in random order, so that a slow spell of the machine is not taken for a property of some of them. */
static void measure(double seconds, int largest)
{
    clock_seconds = time_clock();
    double start = MPI_Wtime();
    int sizes[MOST_SIZES], waits_from = least_size_that_waits(largest);
    int count = choose_sizes(sizes, largest, waits_from), taken = 0;
    struct sample *samples = allocate(sizeof *samples * MOST_ROUNDS * count);
    for (; taken < count || (taken < MOST_ROUNDS * count && seconds_since(start) < seconds); taken++) {
        if (taken % count == 0)
            shuffle(sizes, count);
        struct sample *sample = &samples[taken];
        sample->bytes = sizes[taken % count];
        sample->start = seconds_since(start);
        time_exchanges(sample);
        sample->receive = time_late_receive(sample->bytes, sample->bytes < waits_from ? sample->round_trip : 0);
        sample->copy = time_copy(sample->bytes);
        time_failed_polls(sample);
    }
    for (int i = 0; i < taken; i++)
        print_sample(&samples[i]);
    print_row("Wtime", "Wtime", 0, 0, clock_seconds * 1e7);
    printf("@measured.ini waits-from=%d\n", waits_from);
#ifdef _SC_NPROCESSORS_ONLN
    printf("@measured.ini cores=%ld\n", sysconf(_SC_NPROCESSORS_ONLN));
#endif
    printf("@measured.ini rounds=%d\n", taken / count);
    free(samples);
}

int main(int argc, char **argv)
{
    int rank, size, length;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != 2 || argc != 5) {
        fprintf(stderr, "benchmark: it needs 4 arguments and 2 ranks, and has %d and %d\n", argc - 1, size);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    char name[MPI_MAX_PROCESSOR_NAME] = "", names[2][MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(name, &length);
    MPI_Allgather(name, sizeof name, MPI_CHAR, names, sizeof name, MPI_CHAR, MPI_COMM_WORLD);
    const char *placement = strcmp(names[0], names[1]) == 0 ? "within" : "between";

    int largest = (int)strtol(argv[3], NULL, 10);
    random_state = strtoull(argv[2], NULL, 10);
    outgoing = allocate(largest);
    incoming = allocate(largest);
    peer = 1 - rank;
    if (rank == 1) {
        obey();
    } else {
        printf("\n@measured.ini [measured]\n@measured.ini placement=%s\n", placement);
        printf("@measured.ini processors=%s and %s\n@measured.ini seed=%s\n", names[0], names[1], argv[2]);
        if (strcmp(argv[4], placement) == 0 || strcmp(argv[4], "anywhere") == 0)
            measure(strtod(argv[1], NULL), largest);
        order(STEP_STOP, 0, 0);
    }
    free(outgoing);
    free(incoming);
    MPI_Finalize();
    return 0;
}
