//! Error handlers, classes and strings, and the way from a call's result to its return value.

use std::cell::{Cell, RefCell};

use super::argument::{Arg, Given, Place, Ptr};
use super::bridge::{Bridge, Proxy};
use super::integer::{Int, Ints};
use crate::abi::*;
use crate::model::error::{Class, Errhandler, Error, Guarded, Result, ensure};
use crate::model::object::{Id, Ref};
use crate::model::process::{Serial, is_running};

/// What a call returns.
pub trait Returned<C> {
    /// An error goes to the handler of `object` first, unless it names another.
    fn into_c<T: Guarded + Coded>(self, object: Handle<T>) -> C;
}

impl Returned<i32> for Result {
    #[inline]
    fn into_c<T: Guarded + Coded>(self, object: Handle<T>) -> i32 {
        self.map_or_else(|error| raise(error, object), |()| MPI_SUCCESS)
    }
}

impl<C> Returned<C> for C {
    #[inline]
    fn into_c<T: Guarded + Coded>(self, _: Handle<T>) -> C {
        self
    }
}

#[cold]
#[inline(never)]
fn raise<T: Guarded + Coded>(error: Error, object: Handle<T>) -> i32 {
    let code = family::ERROR.outward(code_of(error.class()));
    LEFT_CODE.set(None);
    // A function that runs at exit may call MPI after the thread's variables are gone.
    _ = LATEST.try_with(|latest| latest.replace(Some((code_of(error.class()), error.text().to_owned()))));
    match object.id().and_then(Ref::find).filter(|_| is_running()) {
        Some(object) => error.on(&object).raise(),
        None => error.raise(),
    }
    LEFT_CODE.take().unwrap_or(code)
}

thread_local! {
    /// The code as a handler has left it, which the call returns. After one in C++ that is success, or its binding
    /// would run it again.
    static LEFT_CODE: Cell<Option<i32>> = const { Cell::new(None) };
    /// The class and the cause of the thread's latest error. A code has no room for a cause.
    static LATEST: RefCell<Option<(i32, String)>> = const { RefCell::new(None) };
}

/// The error that a function of the program has returned, if any.
pub(super) fn verdict(code: i32, function: &str) -> Result {
    match code {
        MPI_SUCCESS => Ok(()),
        _ => {
            Err(Error::new(Class::Given(family::ERROR.inward(code)), format_args!("{function} returned error {code}")))
        }
    }
}

pub fn create_errhandler<T: Guarded + Coded>(
    function: Arg<Option<ErrorFunction<T>>>,
    handler: Place<Errhandler>,
) -> Result {
    let (function, bridge) = (function.required()?, Bridge::new());
    let call = move |object: Id<T>, class| {
        let (mut object, mut code) = (Raw::from(object), family::ERROR.outward(code_of(class)));
        let Proxy::Errhandler(proxy) = bridge.proxy() else {
            // SAFETY: the program gave this function for this use.
            unsafe { function(&mut object, &mut code) };
            return LEFT_CODE.set(Some(code));
        };
        let kind = [MPI_COMM_NULL, MPI_FILE_NULL, MPI_WIN_NULL].iter().take_while(|&&null| null != T::NULL).count();
        // SAFETY: as above. The proxy numbers communicators, files and windows in that order.
        unsafe { proxy(kind as i32, (&raw mut object).cast(), &mut code, function as usize) };
        LEFT_CODE.set(Some(MPI_SUCCESS));
    };
    handler.publish(Ref::new(Errhandler::new(Box::new(call))))
}

impl Given<Errhandler> {
    pub(super) fn suiting<T: Guarded>(self) -> Result<Ref<Errhandler>> {
        let handler = self.find()?;
        let suits = !matches!(&handler, Ref::Made(own) if own.function::<T>().is_none());
        ensure!(suits, Arg, "`{}` was not made for a {}", self.name, T::NOUN);
        Ok(handler)
    }
}

pub fn set_errhandler<T: Guarded + Coded>(object: Given<T>, handler: Given<Errhandler>) -> Result {
    object.live()?.errhandler().replace(handler.suiting::<T>()?);
    Ok(())
}

pub fn get_errhandler<T: Guarded + Coded>(object: Given<T>, handler: Place<Errhandler>) -> Result {
    handler.publish(object.live()?.errhandler().borrow().clone())
}

pub fn call_errhandler<T: Guarded + Coded>(object: Given<T>, code: Int) -> Result {
    let (object, code) = (object.live()?, code.into());
    let text = text_of(code).unwrap_or_default();
    Error::new(Class::Given(code), format_args!("the program raised error {code}: {text}")).on(&object).raise();
    Ok(())
}

pub fn errhandler_free(handler: Place<Errhandler>) -> Result {
    handler.retire()
}

/// A class or code that the program added. They are numbered from just above `MPI_ERR_LASTCODE`.
struct Added {
    class: i32,
    text: String,
}

/// Those that have been removed leave gaps.
static ADDED: Serial<RefCell<Vec<Option<Added>>>> = Serial::new(RefCell::new(Vec::new()));

pub(super) fn last_used_code() -> i32 {
    MPI_ERR_LASTCODE + ADDED.borrow().len() as i32
}

fn with_added<R>(code: i32, work: impl FnOnce(&mut Added) -> R) -> Option<R> {
    let index = usize::try_from(code.checked_sub(MPI_ERR_LASTCODE + 1)?).ok()?;
    ADDED.borrow_mut().get_mut(index)?.as_mut().map(work)
}

fn text_of(code: i32) -> Option<String> {
    describe(code).or_else(|| with_added(code, |added| added.text.clone()))
}

/// A callback may return any code, so one that is unknown is a class of its own.
pub fn error_class(code: Int, class: Ints) -> Result {
    class.write(with_added(code.into(), |added| added.class).unwrap_or(code.into()))
}

pub fn error_string(code: Int, string: Ptr<u8>, len: Ints) -> Result {
    let mut text = text_of(code.into()).unwrap_or_else(|| format!("unknown error code {}", code.value));
    if let Some((class, cause)) = LATEST.try_with(|latest| latest.borrow().clone()).ok().flatten()
        && class == i32::from(code)
        && describe(class).is_some()
    {
        text = format!("{text} (the latest: {cause})");
    }
    // Python can't decode a character that has been cut.
    text.truncate(text.floor_char_boundary(family::LENGTH.outward(MPI_MAX_ERROR_STRING) as usize - 1));
    len.write(string.write_text(text.as_bytes(), family::LENGTH.outward(MPI_MAX_ERROR_STRING))?)
}

fn add(class: i32, code: Ints) -> Result {
    code.write(last_used_code() + 1)?;
    ADDED.borrow_mut().push(Some(Added { class, text: String::new() }));
    Ok(())
}

pub fn add_error_class(class: Ints) -> Result {
    add(last_used_code() + 1, class)
}

pub fn add_error_code(class: Int, code: Ints) -> Result {
    ensure!(text_of(class.into()).is_some(), Arg, "{class}, which is no error class");
    add(class.into(), code)
}

pub fn add_error_string(code: Int, string: Ptr<u8>) -> Result {
    let text = String::from_utf8_lossy(string.text()?).into_owned();
    ensure!(with_added(code.into(), |added| added.text = text).is_some(), Arg, "{code}, which the program did not add");
    Ok(())
}

pub fn remove_error_string(code: Int) -> Result {
    let had_text = with_added(code.into(), |added| !std::mem::take(&mut added.text).is_empty());
    ensure!(had_text == Some(true), Arg, "{code}, to which the program has added no string");
    Ok(())
}

fn remove(number: Int, is_class: bool) -> Result {
    let (code, noun) = (i32::from(number), if is_class { "class" } else { "code" });
    let is_such = with_added(code, |added| (added.class == code) == is_class);
    ensure!(is_such == Some(true), Arg, "{number}, which is no error {noun} that the program added");
    ensure!(
        text_of(code).is_none_or(|text| text.is_empty()),
        Arg,
        "{number}, which still has a string; remove that first"
    );
    let mut all = ADDED.borrow_mut();
    let members = all.iter().flatten().filter(|added| added.class == code).count();
    ensure!(members <= 1, Arg, "{number}, a class that still has codes; remove those first");
    all[(code - MPI_ERR_LASTCODE - 1) as usize] = None;
    while all.pop_if(|last| last.is_none()).is_some() {}
    Ok(())
}

pub fn remove_error_class(class: Int) -> Result {
    remove(class, true)
}

pub fn remove_error_code(code: Int) -> Result {
    remove(code, false)
}
