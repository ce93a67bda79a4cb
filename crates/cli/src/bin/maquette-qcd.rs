//! The `maquette-qcd` binary.

fn main() -> std::process::ExitCode {
    maquette_qcd::main()
}
