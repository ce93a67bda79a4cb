//! A scenario file: the machine, the load, the users and what happens when. See docs/serve.md.

use std::path::{Path, PathBuf};

use maquette_api::{Error, ErrorKind, Operation, Result, Seconds};
use serde::{Deserialize, Serialize};
use toml::{Spanned, Table, Value};

/// In place of serde's.
const PLAIN_WORDS: [(&str, &str); 5] = [
    ("field", "key"),
    ("variant", "choice"),
    ("expected f64", "expected a number"),
    ("expected usize", "expected a whole number"),
    ("expected a sequence", "expected a list in [ ]"),
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    machine: Option<String>,
    policy: Option<String>,
    speed: Option<f64>,
    #[serde(alias = "center")]
    centre: Option<PathBuf>,
    load: Option<Load>,
    groups: Vec<Spanned<Table>>,
    users: Vec<Spanned<Table>>,
    events: Vec<Spanned<Table>>,
}

/// Jobs from a log, which hold nodes and run nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Load {
    pub log: PathBuf,
    /// How many are kept waiting. With 0, they arrive when the log says.
    pub waiting: Option<usize>,
    /// What their cores are multiplied by.
    pub scale: Option<f64>,
    pub partition: String,
}

/// Something that is done so long after the centre's founding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cue {
    pub at: Seconds,
    pub operation: Operation,
    /// The file and the line.
    #[serde(skip)]
    pub place: String,
}

#[derive(Default)]
pub struct Scenario {
    pub machine: Option<String>,
    pub policy: Option<String>,
    pub speed: Option<f64>,
    pub centre: Option<PathBuf>,
    pub load: Option<Load>,
    pub cues: Vec<Cue>,
}

pub fn read_text(path: &Path) -> Result<String> {
    maquette_joblog::read_text(path).map_err(|error| ErrorKind::Invalid.because(format!("{error:#}")))
}

impl Scenario {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let place = |byte: usize| {
            format!("{}:{}", path.display(), 1 + text.bytes().take(byte).filter(|&byte| byte == b'\n').count())
        };
        let fault = |byte: usize, message: &str| -> Error {
            let message =
                PLAIN_WORDS.iter().fold(message.trim().to_owned(), |text, (rust, plain)| text.replace(rust, plain));
            ErrorKind::Invalid.because(format!("{}: {message}", place(byte)))
        };
        let file: File =
            toml::from_str(&text).map_err(|error| fault(error.span().map_or(0, |span| span.start), error.message()))?;
        let mut cues = Vec::new();
        for (tables, operation) in [(file.groups, Some("group")), (file.users, Some("user")), (file.events, None)] {
            for table in tables {
                let (start, mut table) = (table.span().start, table.into_inner());
                table.extend(operation.map(|name| ("operation".to_owned(), name.into())));
                let (at, operation) = cue(table).map_err(|message| fault(start, &message))?;
                cues.push(Cue { at, operation, place: place(start) });
            }
        }
        let beside = |file: &Path| path.parent().unwrap_or(path).join(file);
        let machine = file.machine.map(|name| match beside(name.as_ref()) {
            file if file.is_file() => file.display().to_string(),
            _ => name,
        });
        let load = file.load.map(|load| Load { log: beside(&load.log), ..load });
        Ok(Self {
            machine,
            policy: file.policy,
            speed: file.speed,
            centre: file.centre.as_deref().map(beside),
            load,
            cues,
        })
    }
}

fn cue(mut table: Table) -> Result<(Seconds, Operation), String> {
    normalise(&mut table)?;
    let at = table.remove("at").and_then(|at| at.as_integer()).unwrap_or(0);
    Ok((at, table.try_into().map_err(|error| error.message().to_owned())?))
}

/// Turns what people write into what the API takes.
fn normalise(table: &mut Table) -> Result<(), String> {
    for (key, value) in table.iter_mut() {
        match (key.as_str(), &mut *value) {
            ("at" | "start" | "length" | "idle" | "boot", time) => {
                let text = time.as_str().map_or_else(|| time.to_string(), str::to_owned);
                *time = maquette_batch::duration(&text)?.into();
            }
            ("nodes", Value::Integer(node)) => *value = node.to_string().into(),
            ("operation" | "fault", Value::String(word)) => *word = word.to_lowercase().replace('-', "_"),
            (_, Value::Table(inner)) => normalise(inner)?,
            _ => {}
        }
    }
    Ok(())
}
