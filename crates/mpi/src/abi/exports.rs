//! The exported functions, which the build script lists from the table in `maquette-functions`.

#![allow(non_snake_case, reason = "the names are MPI's")]

use maquette_rank::Stop;

use super::*;
use crate::calls::{self, Arg, Int, Ints, Returned};
use crate::model::process::{self, CALL, FUNCTION_SHIFT};
use crate::model::wrappers::STACK;
use crate::model::{
    comm::Comm, datatype::Datatype, error::Errhandler, file::File, group::Group, info::Info, message::Message, op::Op,
    request::Request, session::Session, window::Win,
};

/// Defines each symbol as a few instructions that record the call in `CALL` and jump on, with the arguments untouched.
/// Stable Rust has no other way to a return address. They use only registers that carry no arguments.
macro_rules! export {
    ($section:literal, $($symbol:ident)+ => $target:ident, $number:literal) => {$(
        #[unsafe(no_mangle)]
        #[unsafe(link_section = $section)]
        #[unsafe(naked)]
        unsafe extern "C" fn $symbol() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!(
                "movabs r11, {function}",
                "or r11, [rsp]",
                "mov [rip + {call}], r11",
                "mov [rip + {stack}], rsp",
                "jmp {target}",
                stack = sym STACK,
                function = const ($number as u64) << FUNCTION_SHIFT,
                call = sym CALL,
                target = sym $target,
            );
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(
                "mov x16, x30",
                "movk x16, {function}, lsl {shift}",
                "adrp x17, {call}",
                "str x16, [x17, :lo12:{call}]",
                "mov x16, sp",
                "adrp x17, {stack}",
                "str x16, [x17, :lo12:{stack}]",
                "b {target}",
                stack = sym STACK,
                function = const $number,
                shift = const FUNCTION_SHIFT,
                call = sym CALL,
                target = sym $target,
            );
        }
    )+};
}

/// Defines a function with a C signature. Errors go to the handler of `$comm`, unless they name another.
macro_rules! bind {
    (
        $section:literal, $number:literal, $name:ident($($parameters:tt)*) -> $result:ty,
        [$($handle:ident)*], $comm:expr, $call:expr
    ) => {
        #[unsafe(link_section = $section)]
        #[allow(unused_unsafe, reason = "some calls have no arguments")]
        unsafe extern "C" fn $name($($parameters)*) -> $result {
            let _turn = process::take_turn($number);
            $(let $handle = $handle.inward();)*
            // SAFETY: MPI requires the program to pass valid arguments.
            unsafe { $call }.into_c($comm)
        }
    };
}

extern "C" fn missing() -> ! {
    process::stop(Stop::Unsupported)
}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));
