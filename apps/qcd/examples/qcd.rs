//! The command, without the rest of maquette.

fn main() -> std::process::ExitCode {
    maquette_qcd::main()
}
