/* Prints what only the runtime knows, for smpirun, which cannot link it without becoming a simulation itself. */
#include "describe/variables.h"

#include <stdio.h>
#include <string.h>

void __rankfold_print_algorithms(FILE *stream);

/* An argument is the format of a list of variables. */
int main(int argc, char **argv)
{
    if (argc > 1)
        print_variables(strcmp(argv[1], "json") == 0);
    else
        __rankfold_print_algorithms(stdout);
    return 0;
}
