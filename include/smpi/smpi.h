/* What a simulated program can ask of the simulator. Programs test SMPI_H to learn that they are simulated. */
#ifndef SMPI_H
#define SMPI_H

#include "../mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Computes for this many floating-point operations on the rank's host, even when computation is not measured. */
void smpi_execute_flops(double flops);
void smpi_execute_flops_benched(double flops);
/* Computes for as long as this many seconds of the real machine would be charged. */
void smpi_execute(double seconds);
/* Computes for this many seconds of a free core of the rank's host. */
void smpi_execute_benched(double seconds);

#ifdef __cplusplus
}
#endif

#endif
