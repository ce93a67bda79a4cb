//! Debian's Slurm, in a network namespace of its own, for as long as one command takes.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use xshell::cmd;

use crate::host::{is_root, require, root, shell_in};

/// A cluster of 8 nodes with 8 CPUs each.
pub struct Slurm {
    /// It gets `jobs.txt`, with a line for each job that has ended.
    pub home: TempDir,
    /// Where the packages of slurmdbd are unpacked, if it is wanted.
    accounting: Option<PathBuf>,
}

impl Slurm {
    pub fn new() -> Result<Self> {
        ensure!(is_root(), "a private Slurm needs root, for its network namespace");
        require(&[("slurmctld", "slurmctld"), ("slurmd", "slurmd"), ("srun", "slurm-client"), ("ip", "iproute2")])?;
        Ok(Self { home: tempfile::tempdir()?, accounting: None })
    }

    /// A cluster with slurmdbd, and with more lines of `slurm.conf`. The packages are unpacked and not installed, so
    /// that no service starts outside the namespace. `accounts` has a name, a parent and shares on each line, and
    /// root is a user of those that are no parent.
    pub fn with_accounting(settings: &str, accounts: &str) -> Result<Self> {
        let (slurm, sh) = (Self::new()?, shell_in("slurmdbd")?);
        if !sh.path_exists("unpacked") {
            cmd!(sh, "apt-get download -qq slurmdbd slurm-wlm-mysql-plugin mariadb-server-core libmariadb3").run()?;
            for package in sh.read_dir(".")?.iter().filter(|file| file.extension().is_some_and(|end| end == "deb")) {
                cmd!(sh, "dpkg -x {package} .").quiet().run()?;
            }
            sh.write_file("unpacked", "")?;
        }
        sh.write_file(slurm.home.path().join("settings.conf"), settings)?;
        sh.write_file(slurm.home.path().join("accounts.in"), accounts)?;
        Ok(Self { accounting: Some(sh.current_dir()), ..slurm })
    }

    /// Starts the cluster with an empty queue, runs the arguments that are added to this, and stops it.
    pub fn command(&self) -> Command {
        let mut command = Command::new("unshare");
        // With process numbers of its own, no slurmstepd outlives the script.
        command.args(["--net", "--pid", "--fork", "--kill-child", "--mount-proc", "bash"]);
        command.arg(root().join("xtask/src/slurm.sh")).arg(self.home.path());
        command.env("ACCOUNTING", self.accounting.clone().unwrap_or_default());
        command
    }
}
