//! `maquette console`.

use std::path::PathBuf;

use maquette_api::{StateFolder, route};
use maquette_commands::Client;
use miette::Result;

#[derive(clap::Args)]
pub struct Console {
    /// The centre's folder [default: that of `maquette serve`]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// A link that only views
    #[arg(long)]
    view: bool,
}

impl Console {
    pub fn execute(self) -> Result<u8> {
        let path = format!("{}?view={}", route::LINKS, self.view);
        let link: String = Client::connect(&StateFolder::choose(self.state))?.post(&path, &())?;
        crate::print(&format!("{link}\n")).map(|()| 0)
    }
}
