/* Code whose flags live long, with a jump table, variables of every kind and inline assembly. */
#include <math.h>

unsigned long kernel(long steps);

__thread unsigned long exported_to_thread = 1;
static __thread unsigned long kept_in_thread = 2;
static unsigned long state = 88172645463325252UL;

static unsigned long draw(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

__attribute__((noinline)) static unsigned long compare(double a, double b)
{
    if (a > b)
        return draw();
    if (a == b)
        return kept_in_thread++;
    return isunordered(a, b) ? 5 : exported_to_thread++;
}

static unsigned long add_with_carry(unsigned long a, unsigned long b)
{
    __asm__("addq %1, %0\n\tjnc 1f\n1:\n\tadcq $0, %0" : "+r"(a) : "r"(b) : "cc");
    return a;
}

unsigned long kernel(long steps)
{
    unsigned __int128 sum = 0;
    for (long i = 0; i < steps; i++) {
        unsigned long a = draw(), b = draw();
        switch (a % 6) {
        case 0:
            sum += (unsigned __int128)a * b;
            break;
        case 1:
            sum += compare(b % 7 ? (double)(b % 3) : NAN, (double)(a % 5));
            break;
        case 2:
            sum ^= add_with_carry(a, b);
            break;
        case 3:
            sum -= a % 8 == b % 8 ? draw() : a % 8 < b % 8 ? compare(1, 1) : b;
            break;
        case 4:
            sum += __builtin_add_overflow(a, b, &a) ? a : 7;
            break;
        default:
            sum += sum < ((unsigned __int128)a << 64);
        }
    }
    return (unsigned long)(sum ^ sum >> 64);
}
