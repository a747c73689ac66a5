/* Prints what only the runtime knows, for smpirun, which cannot link it without becoming a simulation itself. */
#include <stdio.h>

void __rankfold_print_algorithms(FILE *stream);

int main(void)
{
    __rankfold_print_algorithms(stdout);
    return 0;
}
