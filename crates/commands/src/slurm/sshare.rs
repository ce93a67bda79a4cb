//! `sshare`: what users and groups have used, beside their quotas.

use maquette_api::{Usage, route};
use miette::Result;

use super::sacctmgr::{Association, name};
use super::select::me;
use crate::flags::{Flags, Help};
use crate::ledger::{self, Column, Style};
use crate::{Client, print};

pub const HELP: Help = &[
    "Usage: sshare [OPTION...]

Lists each account's use and quota, and yours. RawUsage is in node-seconds, and a user's is that of all accounts.
  -a|--all                  Those of all users
  -u|--users|--user=LIST
  -A|--accounts=LIST
  -U|--Users                Leave the accounts' own lines out
  -l|--long
  -o|--format=FIELDS        As in Account,User,GrpTRESRaw
  -M|--clusters=NAME
  -h|--help",
    ledger::OPTIONS,
];

const USUAL: &str = "Account,User,RawUsage,EffectvUsage,GrpTRESMins%15,GrpTRESRaw%15";

/// An association, and the node-hours of all users.
type Share<'a> = (Association<'a>, f64);

fn used((association, _): &Share) -> f64 {
    association.user.or(association.group).map_or(0.0, |account| account.used)
}

fn columns<'a>() -> Vec<Column<Share<'a>>> {
    let part: fn(&Share) -> String = |it| format!("{:.6}", used(it) / it.1.max(f64::MIN_POSITIVE));
    vec![
        Column("Account", -20, |(it, _)| name(it.group)),
        Column("Cluster", 10, |(it, _)| it.centre.machine.clone()),
        Column("EffectvUsage", 13, part),
        Column("GrpTRESMins", 30, |(it, _)| it.node_minutes(|account| account.quota)),
        Column("GrpTRESRaw", 30, |(it, _)| it.node_minutes(|account| Some(account.used))),
        Column("NormUsage", 11, part),
        Column("RawUsage", 11, |it| format!("{:.0}", used(it) * 3600.0)),
        Column("TRESRunMins", 30, |(it, _)| it.node_minutes(|account| Some(account.reserved))),
        Column("User", 10, |(it, _)| name(it.user)),
        // The scheduler keeps its shares to itself.
        Column("FairShare", 10, |_| String::new()),
        Column("NormShares", 11, |_| String::new()),
        Column("RawShares", 10, |_| String::new()),
    ]
}

pub fn run(flags: Flags) -> Result<u8> {
    flags.refuse_words()?;
    let client = Client::here()?;
    let (centre, usage) = (client.status()?, client.get::<Usage>(route::USAGE)?);
    let (me, mut users, groups) = (me(&centre), flags.list("--users"), flags.list("--accounts"));
    if users.is_empty() && !flags.has("--all") {
        users.push(&me);
    }
    let is_shown = |it: &Association| match it.user {
        Some(_) => it.is_among(&users, &groups),
        None => !flags.has("--Users") && it.is_among(&[], &groups),
    };
    let total = usage.users.iter().map(|user| user.used).sum();
    let rows = Vec::from_iter(Association::all(&centre, &usage).into_iter().filter(is_shown).map(|it| (it, total)));
    let usual = format!("{USUAL}{}", if flags.has("--long") { ",TRESRunMins%15" } else { "" });
    print(&ledger::render(flags.get("--format").unwrap_or(&usual), &columns(), &rows, &Style::of(&flags))?)
}
