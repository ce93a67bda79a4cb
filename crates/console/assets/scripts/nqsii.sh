#!/bin/sh
#PBS -N squares
#PBS -b 2
#PBS -l elapstim_req=00:05:00,filecap_job=10mb
#PBS -O "./,0:./squares.txt"

# It runs in a work folder, from which the result is staged out.
for n in $(seq 10); do echo $((n * n)); done | tee squares.txt
