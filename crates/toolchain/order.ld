/* Keeps together the code that nearly every rank runs. A forked process maps code afresh, 64 KiB at each fault, and
   that is much of what a short run costs. */
SECTIONS {
    .text.usual : {
        *(.text.*maquette_rank7threads*) /* Seldom run, and so set apart from the rest of its crate. */
        *(.text.*maquette_rank* .text.*maquette_channel* .text.*maquette_ops*)
        *(.text.getenv .text.syscall .text.*4sync4once* .text.*4core4cell4once* .text.*5alloc7raw_vec*)
        *(.text.*maquette_mpi5calls*argument* .text.*maquette_mpi5calls*integer* .text.*maquette_mpi5calls*buffer*)
        *(.text.*maquette_mpi5calls*environment* .text.*maquette_mpi5calls*comm* .text.*maquette_mpi5calls*completion*)
        *(.text.*maquette_mpi5calls*point_to_point* .text.*maquette_mpi5calls*collective*)
        *(.text.*maquette_mpi5calls*reduction* .text.*maquette_mpi5model* .text.*maquette_mpi..model*)
        *(.text.usual_calls)
    }
} INSERT BEFORE .text;
