//! The keeper by itself, for tests that have no `maquette` to play it.

fn main() {
    maquette_centre::keep_if_asked();
}
