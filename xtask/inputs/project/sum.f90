! Succeeds on maquette's MPI.
program sum
    use mpi_f08
    character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
    integer :: total = 1, ranks, length
    call MPI_Init()
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call MPI_Get_library_version(version, length)
    call MPI_Finalize()
    if (total /= ranks .or. index(version, "maquette") == 0) error stop
end program
