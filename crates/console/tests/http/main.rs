//! A real centre behind its server. No job runs here; those that do are among the command's tests.

mod access;
mod attention;
mod events;
mod pages;
mod support;
