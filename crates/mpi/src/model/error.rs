//! Errors, and the handlers that decide what becomes of them.

use std::any::Any;
use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use maquette_rank::Stop;

use super::comm::{self, Comm};
use super::object::{Id, Ref, Uniform, object};
use super::process;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// The classes of error that the library raises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Arg,
    Buffer,
    Comm,
    Count,
    Dims,
    Group,
    Info,
    InfoKey,
    InfoNoKey,
    InfoValue,
    InStatus,
    Keyval,
    NoMemory,
    Op,
    Other,
    Rank,
    Request,
    Root,
    Tag,
    Topology,
    Truncate,
    Type,
    Errhandler,
    Name,
    Port,
    Service,
    Session,
    Spawn,
    UnsupportedDatarep,
    UnsupportedOperation,
    ValueTooLarge,
    Assert,
    Disp,
    LockType,
    RmaFlavor,
    RmaRange,
    RmaShared,
    RmaSync,
    Size,
    Win,
    Access,
    Amode,
    BadFile,
    Conversion,
    DupDatarep,
    File,
    FileExists,
    FileInUse,
    Io,
    NoSpace,
    NoSuchFile,
    NotSame,
    Quota,
    ReadOnly,
    /// A code that came from the program.
    Given(i32),
}

/// Boxed, so that a result fits a register.
#[derive(Clone)]
pub struct Error(Box<Failure>);

#[derive(Clone)]
struct Failure {
    class: Class,
    text: String,
    /// Runs the handler of the object that it is on, and says whether the program may go on.
    handle: Option<Rc<dyn Fn(Class) -> bool>>,
}

/// Returns an error of this class and text.
macro_rules! fail {
    ($class:ident, $($text:tt)*) => {
        return Err($crate::model::error::Error::new($crate::model::error::Class::$class, format_args!($($text)*)))
    };
}

/// Returns an error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        if !$condition {
            $crate::model::error::fail!($($error)*)
        }
    };
}
pub(crate) use {ensure, fail};

impl Error {
    #[cold]
    #[inline(never)]
    pub fn new(class: Class, text: fmt::Arguments) -> Self {
        Self(Box::new(Failure { class, text: text.to_string(), handle: None }))
    }

    pub fn class(&self) -> Class {
        self.0.class
    }

    pub fn with_class(mut self, class: Class) -> Self {
        self.0.class = class;
        self
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Names the object whose handler deals with it, unless one is named already.
    pub fn on<T: Guarded>(mut self, object: &Ref<T>) -> Self {
        let object = object.clone();
        self.0.handle.get_or_insert_with(|| Rc::new(move |class| handle(&object, class)));
        self
    }

    /// Runs the handler, and returns if that does.
    pub fn raise(self) {
        let Failure { class, text, handle: named } = *self.0;
        if !named.map_or_else(|| process::is_running() && handle(&default_comm(), class), |handle| handle(class)) {
            process::stop(Stop::Error(&text))
        }
    }
}

/// A kind that has an error handler.
pub trait Guarded: Uniform {
    fn errhandler(&self) -> &RefCell<Ref<Errhandler>>;
}

fn handle<T: Guarded>(object: &Ref<T>, class: Class) -> bool {
    let handler = object.errhandler().borrow().clone();
    match handler {
        Ref::Made(it) => it.function::<T>().inspect(|run| process::call_back(|| run(object.id(), class))).is_some(),
        Ref::Predefined(policy) => matches!(policy, Policy::Return | Policy::Throw),
    }
}

/// MPI 3 sends errors that have no communicator to the world, and MPI 4 to `MPI_COMM_SELF`. Programs rely on both.
fn default_comm() -> Ref<Comm> {
    let is_fatal = *comm::WORLD.errhandler.borrow() == Ref::Predefined(Policy::Fatal);
    if is_fatal && comm::own_exists() { comm::OWN } else { comm::WORLD }
}

/// The predefined handlers.
#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Fatal,
    Return,
    Abort,
    /// The call returns, and the C++ binding then throws.
    Throw,
}

/// A handler of the program's own, for one kind of object.
pub struct Errhandler(Box<dyn Any>);
object!(Errhandler, Policy, "error handler", Arg);

type Function<T> = Box<dyn Fn(Id<T>, Class)>;

impl Errhandler {
    pub fn new<T: Guarded>(function: Function<T>) -> Self {
        Self(Box::new(function))
    }

    /// `None` if it is for another kind.
    pub fn function<T: Guarded>(&self) -> Option<&Function<T>> {
        self.0.downcast_ref()
    }
}
