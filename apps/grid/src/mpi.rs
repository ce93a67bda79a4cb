//! MPI from a library loaded at run time, with MPICH's ABI or Open MPI's.
//!
//! Return codes go unread: MPI's default handler ends the job on any error.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::transport::{Job, Label, Reduction, Request, Transport};

/// MPI counts in `int`, so longer buffers go in parts.
const LONGEST_PART: usize = 1 << 30;
/// More than any ABI's `MPI_MAX_PROCESSOR_NAME`.
const LONGEST_NAME: usize = 1024;
const THREAD_SERIALIZED: c_int = 2;

/// An `int` in MPICH, and a pointer in Open MPI.
trait Handle: Copy + Default + Send + Sync + TryFrom<usize> + 'static {
    /// The value of `MPI_STATUS_IGNORE` and of `MPI_STATUSES_IGNORE`.
    const NO_STATUS: usize;
    fn widen(self) -> usize;
}

impl Handle for u32 {
    const NO_STATUS: usize = 1;
    fn widen(self) -> usize {
        self as usize
    }
}

impl Handle for usize {
    const NO_STATUS: usize = 0;
    fn widen(self) -> usize {
        self
    }
}

#[derive(Clone, Copy)]
struct Constants<H> {
    /// `MPI_COMM_WORLD`, until it is split.
    world: H,
    byte: H,
    int64: H,
    sum: H,
    max: H,
}

const MPICH: Constants<u32> =
    Constants { world: 0x4400_0000, byte: 0x4c00_010d, int64: 0x4c00_083a, sum: 0x5800_0003, max: 0x5800_0001 };

fn open_mpi(library: &Library) -> Result<Constants<usize>, libloading::Error> {
    // SAFETY: only the symbol's address is taken.
    let address = |name: &str| unsafe { library.get::<*mut c_void>(name.as_bytes()) }.map(|symbol| *symbol as usize);
    Ok(Constants {
        world: address("ompi_mpi_comm_world")?,
        byte: address("ompi_mpi_byte")?,
        int64: address("ompi_mpi_int64_t")?,
        sum: address("ompi_mpi_op_sum")?,
        max: address("ompi_mpi_op_max")?,
    })
}

macro_rules! functions {
    ($($name:ident($($argument:ty),*);)*) => {
        #[allow(non_snake_case)]
        struct Functions<H> {
            $($name: unsafe extern "C" fn($($argument),*) -> c_int,)*
        }

        impl<H> Functions<H> {
            fn load(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: these are the standard's signatures, and the library is never unloaded.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}

functions! {
    MPI_Init_thread(*mut c_int, *mut c_void, c_int, *mut c_int);
    MPI_Comm_rank(H, *mut c_int);
    MPI_Comm_size(H, *mut c_int);
    MPI_Isend(*const u8, c_int, H, c_int, c_int, H, *mut H);
    MPI_Irecv(*mut u8, c_int, H, c_int, c_int, H, *mut H);
    MPI_Waitall(c_int, *mut H, usize);
    MPI_Test(*mut H, *mut c_int, usize);
    MPI_Allreduce(*const i64, *mut i64, c_int, H, H, H);
    MPI_Bcast(*mut u8, c_int, H, c_int, H);
    MPI_Alltoallv(*const f64, *const c_int, *const c_int, H, *mut f64, *const c_int, *const c_int, H, H);
    MPI_Comm_split(H, c_int, c_int, *mut H);
    MPI_Comm_set_name(H, *const c_char);
    MPI_Comm_set_info(H, H);
    MPI_Info_create(*mut H);
    MPI_Info_set(H, *const c_char, *const c_char);
    MPI_Info_free(*mut H);
    MPI_Get_processor_name(*mut u8, *mut c_int);
    MPI_Abort(H, c_int);
    MPI_Finalize();
}

struct Mpi<H> {
    functions: Arc<Mutex<Functions<H>>>,
    constants: Constants<H>,
}

/// Loads the library called `name`, and starts MPI.
pub(crate) fn start(name: &str) -> Result<Arc<dyn Job>, libloading::Error> {
    // SAFETY: an MPI library's initialisers have no preconditions. Open MPI's plugins need its symbols to be global.
    let library = Box::leak(Box::new(unsafe { Library::open(Some(name), RTLD_NOW | RTLD_GLOBAL) }?));
    Ok(match open_mpi(library) {
        Ok(constants) => Arc::new(Mpi::start(Functions::load(library)?, constants)),
        Err(_) => Arc::new(Mpi::start(Functions::load(library)?, MPICH)),
    })
}

impl<H: Handle> Mpi<H> {
    fn start(functions: Functions<H>, constants: Constants<H>) -> Self {
        // SAFETY: MPI accepts null for the command line.
        unsafe { (functions.MPI_Init_thread)(null_mut(), null_mut(), THREAD_SERIALIZED, &mut 0) };
        Self { functions: Arc::new(Mutex::new(functions)), constants }
    }

    fn lock(&self) -> MutexGuard<'_, Functions<H>> {
        self.functions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn in_parts(mut buffer: Vec<u8>, start: impl Fn(&mut [u8], &mut H) -> c_int) -> Request {
        let parts = buffer.chunks_mut(LONGEST_PART).map(|part| {
            let mut handle = H::default();
            start(part, &mut handle);
            handle.widen()
        });
        Request { pending: parts.collect(), buffer }
    }
}

impl<H: Handle> Transport for Mpi<H> {
    fn send(&self, to: usize, tag: u16, buffer: Vec<u8>) -> Request {
        let (mpi, Constants { byte, world, .. }) = (self.lock(), &self.constants);
        // SAFETY: the request keeps the buffer, untouched, until the wait or for ever.
        Self::in_parts(buffer, |part, handle| unsafe {
            (mpi.MPI_Isend)(part.as_ptr(), part.len() as c_int, *byte, to as c_int, tag.into(), *world, handle)
        })
    }

    fn receive(&self, from: usize, tag: u16, buffer: Vec<u8>) -> Request {
        let (mpi, Constants { byte, world, .. }) = (self.lock(), &self.constants);
        // SAFETY: as for a send.
        Self::in_parts(buffer, |part, handle| unsafe {
            (mpi.MPI_Irecv)(part.as_mut_ptr(), part.len() as c_int, *byte, from as c_int, tag.into(), *world, handle)
        })
    }

    fn wait(&self, requests: &mut [Request]) {
        let pending = requests.iter_mut().flat_map(|request| request.pending.drain(..));
        let mut handles: Vec<H> = pending.filter_map(|handle| handle.try_into().ok()).collect();
        // SAFETY: each handle is a live request, waited for once.
        unsafe { (self.lock().MPI_Waitall)(handles.len() as c_int, handles.as_mut_ptr(), H::NO_STATUS) };
    }

    fn test(&self, request: &mut Request) -> bool {
        request.pending.retain(|&handle| {
            let (mut handle, mut done) = (H::try_from(handle).unwrap_or_default(), 0);
            // SAFETY: the handle is a live request, and is dropped once complete.
            unsafe { (self.lock().MPI_Test)(&mut handle, &mut done, H::NO_STATUS) };
            done == 0
        });
        request.pending.is_empty()
    }

    fn reduce(&self, values: &mut [i64], reduction: Reduction) {
        let Constants { world, int64, sum, max, .. } = self.constants;
        let op = match reduction {
            Reduction::Sum => sum,
            Reduction::Max => max,
        };
        for part in values.chunks_mut(LONGEST_PART / 8) {
            let own = part.to_vec();
            // SAFETY: both buffers hold the count given.
            unsafe {
                (self.lock().MPI_Allreduce)(own.as_ptr(), part.as_mut_ptr(), own.len() as c_int, int64, op, world)
            };
        }
    }

    fn broadcast(&self, root: usize, bytes: &mut [u8]) {
        let Constants { world, byte, .. } = self.constants;
        for part in bytes.chunks_mut(LONGEST_PART) {
            // SAFETY: the buffer holds the count given.
            unsafe { (self.lock().MPI_Bcast)(part.as_mut_ptr(), part.len() as c_int, byte, root as c_int, world) };
        }
    }

    fn all_to_all(&self, (sent, sending): (&[f64], &[usize]), (received, receiving): (&mut [f64], &[usize])) {
        let Constants { world, int64, .. } = self.constants;
        let [(sending, from), (receiving, to)] = [layout(sending, sent.len()), layout(receiving, received.len())];
        let [sending, from, receiving, to] = [&sending, &from, &receiving, &to].map(|list| list.as_ptr());
        let (sent, received) = (sent.as_ptr(), received.as_mut_ptr());
        // SAFETY: each list has an entry for each rank, and `layout` checked that the parts fill their buffers.
        unsafe { (self.lock().MPI_Alltoallv)(sent, sending, from, int64, received, receiving, to, int64, world) };
    }

    fn split(&self, members: &[usize], label: Label) -> Arc<dyn Transport> {
        let text = |text: &str| CString::new(text).unwrap_or_default();
        let (mpi, mut world, mut hints) = (self.lock(), H::default(), H::default());
        // SAFETY: the pointers are to locals and to C strings, and each handle is made before it is used.
        unsafe {
            (mpi.MPI_Comm_split)(self.constants.world, members[0] as c_int, 0, &mut world);
            (mpi.MPI_Comm_set_name)(world, text(label.name).as_ptr());
            if let Some(network) = label.network {
                (mpi.MPI_Info_create)(&mut hints);
                (mpi.MPI_Info_set)(hints, c"maquette_network".as_ptr(), text(network).as_ptr());
                (mpi.MPI_Comm_set_info)(world, hints);
                (mpi.MPI_Info_free)(&mut hints);
            }
        }
        Arc::new(Self { functions: self.functions.clone(), constants: Constants { world, ..self.constants } })
    }

    fn host(&self) -> Vec<u8> {
        let (mut name, mut length) = ([0; LONGEST_NAME], 0);
        // SAFETY: the buffer holds the longest name.
        unsafe { (self.lock().MPI_Get_processor_name)(name.as_mut_ptr(), &mut length) };
        name[..length as usize].to_vec()
    }
}

/// The counts and the starts of parts that follow each other.
fn layout(counts: &[usize], length: usize) -> (Vec<c_int>, Vec<c_int>) {
    assert!(counts.iter().sum::<usize>() == length && c_int::try_from(length).is_ok(), "the counts fit the buffer");
    let counts = Vec::from_iter(counts.iter().map(|&count| count as c_int));
    let starts = counts.iter().scan(0, |next, count| Some(std::mem::replace(next, *next + count))).collect();
    (counts, starts)
}

impl<H: Handle> Job for Mpi<H> {
    fn place(&self) -> (usize, usize) {
        let (mpi, mut rank, mut size) = (self.lock(), 0, 0);
        // SAFETY: the pointers are to locals.
        unsafe {
            (mpi.MPI_Comm_rank)(self.constants.world, &mut rank);
            (mpi.MPI_Comm_size)(self.constants.world, &mut size);
        }
        (rank as usize, size as usize)
    }

    fn finalize(&self) {
        // SAFETY: MPI was started, and reports any later call as an error.
        unsafe { (self.lock().MPI_Finalize)() };
    }

    fn abort(&self) {
        // SAFETY: MPI was started.
        unsafe { (self.lock().MPI_Abort)(self.constants.world, 1) };
    }
}
