//! Builds `maquette-mpi` into `libmpi.so.12`, which the crate embeds, since `cargo install` installs only binaries.
//! Two stubs stand for the other ABIs.

use std::error::Error;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The crates of the library. Each has a `links` key, through which its build script reports its folder.
const CRATES: [&str; 7] = ["mpi", "rank", "channel", "datatype", "functions", "ops", "units"];

/// The profile has a name of its own so that the user's settings for `release` do not replace these.
const MANIFEST: &str = r#"
[workspace]

[package]
name = "mpi"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["cdylib"]

[profile.rank]
inherits = "release"
opt-level = 3
lto = "fat"
codegen-units = 1
panic = "abort"
debug = false
debug-assertions = false
overflow-checks = false
strip = "debuginfo"
"#;

/// Binding at load time writes the library's tables once, before the ranks are forked, and not in each of them.
const LINK: &str = "-Clink-arg=-Wl,-soname,libmpi.so.12,-z,now,-z,norelro,-z,noseparate-code";

/// Each saves mappings in every rank, but not every toolchain takes it. The first puts constants and code in one
/// segment, the second avoids loading libgcc_s, and the third explains itself.
const WHERE_ACCEPTED: [&str; 3] =
    ["-Clink-arg=-Wl,--no-rosegment", "-lstatic:-bundle=gcc_eh", "-Clink-arg=-Wl,-T,order.ld"];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let folder = build_folder(&out);
    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;

    write_wrapper(&folder)?;
    let built = build(&folder)?;
    let library = fs::read(&built)?;
    let stubs = [stub(&out, "libmpi.so.40", &open_mpi_source(), &built)?, stub(&out, "libmpi_abi.so.1", "", &built)?];
    let header = maquette_functions::header();

    let mut hasher = DefaultHasher::new();
    (&library, &stubs, &header).hash(&mut hasher);
    println!("cargo::rustc-env=MAQUETTE_LIBRARY_HASH={:016x}", hasher.finish());
    fs::write(out.join("libmpi.so.12"), library)?;
    fs::write(out.join("mpi.h"), header)?;
    Ok(())
}

/// One folder for all the profiles of a target folder, as the library is the same in each.
///
/// Packaged sources get none of that: their files all have one fixed date, which would hide a change from cargo.
fn build_folder(out: &Path) -> PathBuf {
    let packaged = Path::new("Cargo.toml.orig").exists();
    let target = out.ancestors().find(|folder| folder.ends_with("build")).and_then(|build| build.parent()?.parent());
    target.filter(|_| !packaged).unwrap_or(out).join("libmpi")
}

fn write_wrapper(folder: &Path) -> Result<()> {
    let mut paths = String::new();
    for name in CRATES {
        let key = format!("DEP_MAQUETTE_{}_SOURCES", name.to_uppercase());
        let sources = env::var(key).map_err(|_| format!("maquette-{name} must report its folder through `links`"))?;
        println!("cargo::rerun-if-changed={sources}");
        let quoted = sources.replace('\\', "\\\\").replace('"', "\\\"");
        paths += &format!("maquette-{name} = {{ path = \"{quoted}\" }}\n");
    }
    // Packaged crates name each other by version, and the patch keeps cargo from asking a registry for them.
    let manifest = format!("{MANIFEST}\n[dependencies]\n{paths}\n[patch.crates-io]\n{paths}");
    write_if_changed(&folder.join("Cargo.toml"), &manifest)?;
    write_if_changed(&folder.join("order.ld"), include_str!("order.ld"))?;
    write_if_changed(
        &folder.join("lib.rs"),
        "extern crate maquette_mpi;\nconst _: &str = include_str!(\"order.ld\");\n",
    )?;
    // Offline, an old lock file could name a libc that has since left cargo's cache.
    fs::write(folder.join("Cargo.lock"), "version = 4\n")?;
    Ok(())
}

fn write_if_changed(path: &Path, text: &str) -> io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) { Ok(()) } else { fs::write(path, text) }
}

fn build(folder: &Path) -> Result<PathBuf> {
    let target = env::var("TARGET")?;
    let mut rustc_flags = vec![format!("--target={target}"), LINK.to_owned()];
    rustc_flags.extend(linker());

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(folder).stdout(io::stderr());
    cargo.args(["rustc", "--offline", "--profile=rank", "--target", &target, "--", LINK]).args(linker());
    for flag in WHERE_ACCEPTED {
        if links_with(folder, &rustc_flags, flag)? {
            cargo.arg(flag);
        }
    }
    // An empty value overrides the configuration files as well as the outer build's environment.
    cargo.envs(["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "CARGO_ENCODED_RUSTFLAGS"].map(|name| (name, "")));
    cargo.envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, folder.join("target"))));
    cargo.env("CARGO_INCREMENTAL", "0");
    if !cargo.status()?.success() {
        return Err("the MPI library did not build; cargo's messages are above".into());
    }
    Ok(folder.join("target").join(target).join("rank/libmpi.so"))
}

fn linker() -> Option<String> {
    env::var("RUSTC_LINKER").ok().map(|linker| format!("-Clinker={linker}"))
}

fn open_mpi_source() -> String {
    let object =
        |(name, size)| format!("#[unsafe(no_mangle)]\nstatic mut {name}: Object<{size}> = Object([0; {size}]);\n");
    include_str!("stubs/open_mpi.rs").to_owned()
        + &String::from_iter(maquette_functions::open_mpi_objects().map(object))
}

/// Builds a library in `out` that depends on `library`, so that looking a function up in it finds that one's.
fn stub(out: &Path, name: &str, source: &str, library: &Path) -> Result<Vec<u8>> {
    fs::write(out.join("stub.rs"), include_str!("stubs/common.rs").to_owned() + source)?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.current_dir(out).args(["stub.rs", "--edition=2024", "--crate-type=cdylib", "-O", "-Cpanic=abort"]);
    rustc.args(["-Cstrip=symbols", "--target", &env::var("TARGET")?, "-o", name]).args(linker());
    rustc.arg(format!("-Clink-arg=-Wl,-soname,{name},-z,norelro,-z,noseparate-code,--no-as-needed"));
    if !rustc.arg(format!("-Clink-arg={}", library.display())).status()?.success() {
        return Err(format!("{name} did not build; the compiler's messages are above").into());
    }
    Ok(fs::read(out.join(name))?)
}

/// Whether an empty library links with `flag` added to `flags`.
fn links_with(folder: &Path, flags: &[String], flag: &str) -> Result<bool> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.current_dir(folder).args(["-", "--crate-type=cdylib", "-o", "probe.so", flag]).args(flags);
    Ok(rustc.stdin(Stdio::null()).output()?.status.success())
}
