//! `maquette serve`.

use std::path::PathBuf;

use maquette_api::StateFolder;
use maquette_centre::{Centre, Options};
use maquette_console::Server;
use miette::{IntoDiagnostic, Result, WrapErr};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::say;

#[derive(clap::Args)]
pub struct Serve {
    /// A preset's name or a machine file [default: the scenario's, or the one that the state folder has]
    #[arg(short, long)]
    machine: Option<String>,
    /// The folder that holds the centre [default: $MAQUETTE_STATE, or ~/.local/state/maquette/centre]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// fcfs, easy, conservative, slurm or earth-simulator [default: easy]
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// How many times as fast as real time the centre's clock runs, and with it every time limit [default: 1]
    #[arg(long, value_name = "FACTOR", value_parser = speed)]
    speed: Option<f64>,
    /// The machine, the load, the users and the faults, in TOML
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Queues, shapes, staging, maintenance, power saving and failures, as for `maquette schedule`
    #[arg(long, alias = "center", value_name = "FILE")]
    centre: Option<PathBuf>,
    /// Keep the queue filled with the jobs of this log
    #[arg(long, value_name = "LOG")]
    load: Option<PathBuf>,
    /// A folder that staging may reach, besides each job's own; may be repeated
    #[arg(long, value_name = "DIR")]
    stage_folder: Vec<PathBuf>,
    /// How many small scripts may run or be planned at once, to spare this host [default: 1000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    most_scripts: Option<u32>,
    /// The port of 127.0.0.1 to listen on [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.trim().trim_end_matches(['x', '×']).parse().map_err(|_| "give a factor, such as 60")
}

impl Serve {
    pub fn execute(self) -> Result<u8> {
        let mut signals =
            Signals::new([SIGINT, SIGTERM].iter().chain(is_hung_up_on().then_some(&SIGHUP))).into_diagnostic()?;
        let Self { machine, policy, speed, scenario, centre, load, stage_folder: stage_folders, .. } = self;
        let most_scripts = self.most_scripts.map(|most| most as usize);
        let options = Options { machine, policy, speed, scenario, centre, load, stage_folders, most_scripts };
        let folder = StateFolder::choose(self.state);
        let centre = Centre::start_with(folder.clone(), &options, maquette_commands::install).into_diagnostic()?;
        let server = Server::start(centre.clone(), self.port.unwrap_or(0)).into_diagnostic()?;
        let status = centre.status().into_diagnostic().wrap_err("the centre did not start")?;
        let clock =
            if status.speed == 1.0 { "in real time".into() } else { format!("at {} times real time", status.speed) };
        say(&format!(
            "{} is ready: {} nodes under the {} policy, {clock}.\n  Console:  {}\n  Commands: maquette shell --state {}\n\
             Jobs run as {}, whichever user they name. Ctrl-C stops the centre.\n",
            status.machine,
            status.nodes,
            status.policy,
            server.link(),
            folder.0.display(),
            status.owner,
        ));
        let (watched, handle) = (centre.clone(), signals.handle());
        std::thread::spawn(move || {
            watched.wait_for_end();
            handle.close();
        });
        let was_asked = signals.forever().next().is_some();
        centre.stop();
        drop(server);
        miette::ensure!(was_asked, "the centre has failed: start it again, and it goes on from its last record");
        say("The centre has stopped. Its unfinished jobs go on when it is started again.\n");
        Ok(0)
    }
}

/// Not under `nohup`.
fn is_hung_up_on() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action);
        action.sa_sigaction != libc::SIG_IGN
    }
}
