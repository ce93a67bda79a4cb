//! Writes the library's exports from the table of functions, and tells `maquette-toolchain` where the sources are.

use std::{env, fs, path::Path};

use maquette_functions::{
    Family, Function, Implementation, constants, families, family_of, functions, open_mpi_objects,
};

/// The kinds that have error handlers. The errors of a call go to that of its first such argument.
const GUARDED: [&str; 4] = ["Comm", "Session", "Win", "File"];

/// The topics of the table from which most programs take all their calls.
const USUAL: [&str; 5] = ["Starting", "Point to point", "Requests", "Blocking collectives", "Communicators"];

fn main() {
    println!("cargo::metadata=sources={}", env::var("CARGO_MANIFEST_DIR").expect("set by cargo"));
    println!("cargo::rerun-if-changed=build.rs");
    let code: String = functions().iter().map(export).collect();
    let folder = env::var("OUT_DIR").expect("set by cargo");
    fs::write(Path::new(&folder).join("exports.rs"), code).expect("cargo's output folder is writable");
    let objects = Vec::from_iter(open_mpi_objects().map(|(name, _)| format!("c{name:?}")));
    let code = format!("pub const OPEN_MPI_OBJECTS: &[&CStr] = &[{}];\n", objects.join(", "));
    let code = code + &String::from_iter(families().iter().map(family));
    fs::write(Path::new(&folder).join("families.rs"), code).expect("cargo's output folder is writable");
}

/// A `Family` of `src/abi/family.rs`. A constant that the library lacks is left out.
fn family(family: &Family) -> String {
    let [open_mpi, standard] = [0, 1].map(|abi| {
        let rows = family.rows.iter().filter_map(|(name, values)| {
            let (own, theirs) = (constants::ALL.iter().find(|it| it.1 == *name)?.2, values[abi]?);
            let place = open_mpi_objects().position(|(object, _)| object == theirs);
            Some(format!("[{own}, {}], ", place.map_or(theirs.to_owned(), |place| place.to_string())))
        });
        String::from_iter(rows)
    });
    let Family { name, is_bits, .. } = family;
    format!(
        "pub const {name}: Family = Family {{ open_mpi: &[{open_mpi}], standard: &[{standard}], is_bits: {is_bits} }};\n"
    )
}

/// The macros are those of `src/abi/exports.rs`.
fn export(function: &Function) -> String {
    let number = function.number;
    let symbols = function.symbols().collect::<Vec<_>>().join(" ");
    let section = section(function);
    match &function.implementation {
        Some(it) => format!("export!({section:?}, {symbols} => call_{number}, {number});\n{}", binding(function, it)),
        None => format!("export!({section:?}, {symbols} => missing, {number});\n"),
    }
}

/// See `order.ld` in `maquette-toolchain`.
fn section(function: &Function) -> &'static str {
    let is_usual = USUAL.iter().any(|topic| function.topic.starts_with(topic)) && !function.name.ends_with("_c");
    if is_usual { ".text.usual_calls" } else { ".text.other_calls" }
}

/// A function with the C signature, which gives each argument its name and hands it to `crate::calls`.
fn binding(entry: &Function, function: &Implementation) -> String {
    let (number, section) = (entry.number, section(entry));
    let (mut parameters, mut arguments, mut comm) = (String::new(), String::new(), None);
    let mut handles = String::new();
    let fixed = function.parameters.replace("...", "void *first_extra");
    for parameter in fixed.split(", ").filter(|&it| it != "void") {
        let mut words = parameter.split([' ', '*', '[']).filter(|word| !["", "const"].contains(word));
        let (c_type, name) = words.next().zip(words.next()).expect("a parameter has a type and a name");
        let rust = rust_type(c_type, parameter.contains(['*', '[']));
        let wrapper = match (c_type, rust.trim_start_matches("*mut ")) {
            ("MPI_Aint", _) => "address",
            ("MPI_Count" | "MPI_Offset", _) => "large",
            (_, "i32") => "plain",
            _ => "other",
        };
        let owner = match (wrapper, rust.starts_with('*')) {
            ("other", _) => "Arg",
            (_, true) => "Ints",
            (_, false) => "Int",
        };
        if GUARDED.iter().any(|kind| rust == format!("Handle<{kind}>")) {
            comm.get_or_insert(name);
        }
        if let Some(kind) = rust.strip_prefix("Handle") {
            parameters += &format!("{name}: Raw{kind}, ");
            handles += &format!("{name} ");
        } else {
            parameters += &format!("{name}: {rust}, ");
        }
        let family = family_of(&entry.name, name).filter(|_| owner != "Arg");
        let translation = family.map(|family| format!(".of(&family::{})", family.name)).unwrap_or_default();
        arguments += &format!("{owner}::{wrapper}({name}, {name:?}){translation}, ");
    }
    let (result, target) = (rust_result(function.result), &function.target);
    let comm = comm.unwrap_or("Handle::<Comm>::NULL");
    let signature = format!("call_{number}({parameters}) -> {result}");
    format!("bind!({section:?}, {number}, {signature}, [{handles}], {comm}, calls::{target}({arguments}));\n")
}

fn rust_type(c_type: &str, is_pointer: bool) -> String {
    let value = match c_type {
        "MPI_User_function" => return "Option<UserFunction<i32>>".into(),
        "MPI_User_function_c" => return "Option<UserFunction<i64>>".into(),
        "MPI_Datarep_conversion_function" => return "Option<ConversionFunction<i32>>".into(),
        "MPI_Datarep_conversion_function_c" => return "Option<ConversionFunction<i64>>".into(),
        "MPI_Datarep_extent_function" => return "Option<ExtentFunction>".into(),
        "MPI_Grequest_query_function" => return "Option<QueryFunction>".into(),
        "MPI_Grequest_free_function" => return "Option<FreeFunction>".into(),
        "MPI_Grequest_cancel_function" => return "Option<CancelFunction>".into(),
        "MPIX_User_function_x" => return "Option<StatefulUserFunction>".into(),
        "MPIX_Destructor_function" => return "Option<Destructor>".into(),
        _ if let Some(kind) = c_type.strip_suffix("_errhandler_function_x") => {
            return format!("Option<StatefulErrorFunction<{}>>", kind.trim_start_matches("MPIX_"));
        }
        _ if let Some(kind) = c_type.strip_suffix("_proxy") => {
            return format!("Option<{}Proxy>", kind.trim_start_matches("MPII_"));
        }
        _ if let Some(kind) = c_type.strip_suffix("_errhandler_function") => {
            return format!("Option<ErrorFunction<{}>>", kind.trim_start_matches("MPI_"));
        }
        "MPI_Copy_function" | "MPI_Comm_copy_attr_function" => return "Option<CopyFunction<Comm>>".into(),
        "MPI_Delete_function" | "MPI_Comm_delete_attr_function" => return "Option<DeleteFunction<Comm>>".into(),
        "MPI_Win_copy_attr_function" => return "Option<CopyFunction<Win>>".into(),
        "MPI_Win_delete_attr_function" => return "Option<DeleteFunction<Win>>".into(),
        "MPI_Type_copy_attr_function" => return "Option<CopyFunction<Datatype>>".into(),
        "MPI_Type_delete_attr_function" => return "Option<DeleteFunction<Datatype>>".into(),
        "MPI_T_cb_safety" | "MPI_T_source_order" => "i32".into(),
        _ if c_type.starts_with("MPI_T_") => "usize".into(),
        "MPI_Status" | "MPI_F08_status" => "Status".into(),
        "MPI_Fint" if is_pointer => "Status".into(),
        "int" | "MPI_Fint" => "i32".into(),
        "MPI_Aint" | "MPI_Count" | "MPI_Offset" => "i64".into(),
        "void" | "char" => "u8".into(),
        handle => format!("Handle<{}>", handle.trim_start_matches("MPI_")),
    };
    if is_pointer { format!("*mut {value}") } else { value }
}

fn rust_result(c_type: &str) -> String {
    if c_type == "double" { "f64".into() } else { rust_type(c_type, false).replace("Handle", "Raw") }
}
