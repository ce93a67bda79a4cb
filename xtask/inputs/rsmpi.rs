//! A program on rsmpi: a ring, a user's operator, a derived datatype and a split.

use mpi::collective::{SystemOperation, UnsafeUserOperation};
use mpi::datatype::{UserDatatype, View};
use mpi::topology::Color;
use mpi::traits::*;
use mpi::{ffi, request};

unsafe extern "C" fn add(
    from: *mut std::ffi::c_void,
    to: *mut std::ffi::c_void,
    _: *mut i32,
    _: *mut ffi::MPI_Datatype,
) {
    // SAFETY: it is used on one integer.
    unsafe { *to.cast::<i32>() += *from.cast::<i32>() };
}

fn main() {
    let universe = mpi::initialize().unwrap();
    let world = universe.world();
    let (rank, size) = (world.rank(), world.size());
    let (next, previous) = ((rank + 1) % size, (rank + size - 1) % size);

    let (row, every_other) = ([rank, -1, 2 * rank], UserDatatype::vector(2, 1, 2, &i32::equivalent_datatype()));
    // SAFETY: one element of that type lies inside the row.
    let view = unsafe { View::with_count_and_datatype(&row[..], 1, &every_other) };
    request::scope(|scope| {
        let send = world.process_at_rank(next).immediate_send(scope, &view);
        let (received, status) = world.any_process().receive_vec::<i32>();
        assert_eq!((received, status.source_rank()), (vec![previous, 2 * previous], previous));
        send.wait();
    });

    let (mut sum, mut last) = (0, 0);
    // SAFETY: `add` is commutative and does not panic.
    world.all_reduce_into(&rank, &mut sum, &unsafe { UnsafeUserOperation::commutative(add) });
    let half = world.split_by_color(Color::with_value(rank % 2)).unwrap();
    half.all_reduce_into(&rank, &mut last, SystemOperation::max());
    assert_eq!((sum, last), ((0..size).sum(), size - 2 + rank % 2));
    if rank == 0 {
        println!("ok");
    }
}
