//! `sacctmgr`. Slurm's accounts are the centre's groups, and `GrpTRESMins=node=N` is a quota.

use maquette_api::{Account, Operation, Status, Usage, route};
use miette::{Result, bail, miette};

use super::settings::{Settings, is};
use crate::flags::{Flags, Help, items};
use crate::ledger::{self, Column, Style};
use crate::{Client, print};

pub const HELP: Help = &[
    "Usage: sacctmgr [OPTION...] COMMAND

  list user|account|association|qos|cluster [NAME...] [user=LIST] [account=LIST] [withassoc] [format=FIELDS]
  add account NAME... [GrpTRESMins=node=MINUTES]
  add user NAME... [account=LIST] [DefaultAccount=NAME] [GrpTRESMins=node=MINUTES]
  modify user|account NAME... set GrpTRESMins=node=MINUTES|DefaultAccount=NAME
  delete user NAME... account=LIST

A quota of -1 minutes is none. Changes are made at once.
  -s|--associations         A line for each account of a user
  -h|--help",
    ledger::OPTIONS,
    "\nAccepted, and without effect:
  -i|--immediate -Q|--quiet -v|--verbose",
];

/// A user in a group, or either of them alone.
#[derive(Clone, Copy)]
pub struct Association<'a> {
    pub centre: &'a Status,
    pub user: Option<&'a Account>,
    pub group: Option<&'a Account>,
}

impl<'a> Association<'a> {
    /// Each group, and then its users. A user who has no groups may name any.
    pub fn all(centre: &'a Status, usage: &'a Usage) -> Vec<Self> {
        let groups = usage.groups.iter().flat_map(|group| {
            let members = usage.users.iter().filter(|user| user.groups.is_empty() || user.groups.contains(&group.name));
            [None].into_iter().chain(members.map(Some)).map(move |user| Self { centre, user, group: Some(group) })
        });
        let loners = usage.users.iter().filter(|_| usage.groups.is_empty());
        groups.chain(loners.map(|user| Self { centre, user: Some(user), group: None })).collect()
    }

    pub fn is_among(&self, users: &[&str], groups: &[&str]) -> bool {
        let among = |names: &[&str], it: Option<&Account>| names.is_empty() || names.contains(&&*name(it));
        among(users, self.user) && among(groups, self.group)
    }

    /// In the form `node=600`.
    pub fn node_minutes(&self, hours: fn(&Account) -> Option<f64>) -> String {
        self.user.or(self.group).and_then(hours).map(|hours| format!("node={:.0}", hours * 60.0)).unwrap_or_default()
    }
}

pub fn name(account: Option<&Account>) -> String {
    account.map(|account| account.name.clone()).unwrap_or_default()
}

fn columns<'a>() -> Vec<Column<Association<'a>>> {
    let mut columns: Vec<Column<Association>> = vec![
        Column("Account", 10, |it| name(it.group)),
        Column("User", 10, |it| name(it.user)),
        Column("Def Acct", 10, |it| it.user.and_then(|user| user.groups.first().cloned()).unwrap_or_default()),
        Column("Cluster", 10, |it| it.centre.machine.clone()),
        Column("Admin", 9, |_| "None".into()),
        Column("Descr", 20, |it| name(it.group)),
        Column("Org", 20, |it| name(it.group)),
        Column("Share", 9, |_| "1".into()),
        Column("GrpTRESMins", 13, |it| it.node_minutes(|account| account.quota)),
        Column("QOS", 20, |it| qualities(it.centre).join(",")),
    ];
    columns.extend(UNSET.map(|name| Column(name, 11, |_| String::new())));
    columns
}

/// Limits that the operator can't set here.
const UNSET: [&str; 9] =
    ["Partition", "Priority", "GrpJobs", "GrpTRES", "MaxJobs", "MaxSubmit", "MaxTRES", "MaxWall", "Def QOS"];

fn qualities(centre: &Status) -> Vec<String> {
    if centre.qos.is_empty() { vec!["normal".into()] } else { centre.qos.clone() }
}

pub fn run(flags: Flags) -> Result<u8> {
    let mut words = flags.texts();
    let is_joined =
        words.extract_if(.., |word| is(word, "withassociations", 5)).count() > 0 || flags.has("--associations");
    words.retain(|word| !["where", "set", "tree"].contains(&&*word.to_lowercase()));
    let [verb, entity, rest @ ..] = &words[..] else { bail!(help = "--help lists them", "no command is given") };
    let (client, mut settings) = (Client::here()?, Settings::of(rest, "Name"));
    let (centre, usage) = (client.status()?, client.get::<Usage>(route::USAGE)?);
    settings.value("Cluster Clusters", |name| {
        (name == centre.machine).then_some(()).ok_or("there is no such one".into())
    })?;
    if is(verb, "list", 1) || is(verb, "show", 1) {
        return print(&list(entity, settings, is_joined, &centre, &usage, &Style::of(&flags))?);
    }
    let change = match verb {
        _ if is(verb, "add", 1) || is(verb, "create", 1) => Change::Add,
        _ if is(verb, "modify", 1) || is(verb, "update", 1) => Change::Modify,
        _ if is(verb, "delete", 3) || is(verb, "remove", 3) => Change::Delete,
        _ => bail!(help = "--help lists the commands", "unsupported command '{verb}'"),
    };
    changes(change, entity, settings, &usage)?.iter().try_for_each(|operation| client.operate(operation)).and(Ok(0))
}

fn list(
    entity: &str,
    mut settings: Settings,
    is_joined: bool,
    centre: &Status,
    usage: &Usage,
    style: &Style,
) -> Result<String> {
    let aliases = [
        ("defaultaccount", "defacct"),
        ("defaultqos", "defqos"),
        ("fairshare", "share"),
        ("description", "descr"),
        ("organization", "org"),
        ("adminlevel", "admin"),
    ];
    let format = settings
        .text("Format")
        .map(|it| aliases.iter().fold(it.to_lowercase(), |it, (long, short)| it.replace(long, short)));
    let [names, users, groups] =
        ["Name Names", "User Users", "Account Accounts"].map(|keys| settings.text(keys).unwrap_or_default());
    settings.finish()?;
    let [names, mut users, mut groups] = [&names, &users, &groups].map(|list| Vec::from_iter(items(list)));
    let (mut rows, nobody) = (Association::all(centre, usage), Association { centre, user: None, group: None });
    let usual = if is(entity, "users", 1) {
        users.extend(names);
        rows = if is_joined {
            rows.into_iter().filter(|it| it.user.is_some()).collect()
        } else {
            usage.users.iter().map(|user| Association { user: Some(user), ..nobody }).collect()
        };
        if is_joined { "User,DefAcct,Admin,Cluster,Account,Share,GrpTRESMins,QOS" } else { "User,DefAcct,Admin" }
    } else if is(entity, "accounts", 2) {
        groups.extend(names);
        rows.retain(|it| it.group.is_some() && (is_joined || it.user.is_none()));
        if is_joined { "Account,Descr,Org,Cluster,User,Share,GrpTRESMins,QOS" } else { "Account,Descr,Org" }
    } else if is(entity, "associations", 2) {
        "Cluster,Account,User,Partition,Share,GrpTRESMins,QOS"
    } else if is(entity, "clusters", 2) {
        rows = vec![nobody];
        "Cluster,Share,QOS"
    } else if is(entity, "qos", 1) {
        let mut columns: Vec<Column<String>> = vec![Column("Name", 10, String::clone)];
        columns.extend(UNSET.map(|name| Column(name, 11, |_| String::new())));
        return ledger::render(format.as_deref().unwrap_or("Name"), &columns, &qualities(centre), style);
    } else {
        bail!(help = "--help lists what there is", "unsupported entity '{entity}'");
    };
    rows.retain(|row| row.is_among(&users, &groups));
    ledger::render(format.as_deref().unwrap_or(usual), &columns(), &rows, style)
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Add,
    Modify,
    Delete,
}

fn node_hours(text: &str) -> Result<Option<f64>, String> {
    let minutes = text.to_lowercase().strip_prefix("node=").and_then(|minutes| minutes.parse::<i64>().ok());
    minutes.map(|it| (it >= 0).then_some(it as f64 / 60.0)).ok_or_else(|| "a quota is node=MINUTES".to_owned())
}

fn changes(change: Change, entity: &str, mut settings: Settings, usage: &Usage) -> Result<Vec<Operation>> {
    let (is_user, keys, known) = match entity {
        _ if is(entity, "users", 1) => (true, "Name Names User Users", &usage.users),
        _ if is(entity, "accounts", 2) => (false, "Name Names Account Accounts", &usage.groups),
        _ => bail!(help = "users and accounts can be changed", "unsupported entity '{entity}'"),
    };
    let names = settings.required(keys, |names| Ok(names.to_owned()))?;
    let quota = settings.value("GrpTRESMins", node_hours)?;
    let [listed, first] = ["Account Accounts", "DefaultAccount"].map(|keys| settings.text(keys).unwrap_or_default());
    let _only_words = [settings.text("Description"), settings.text("Organization")];
    settings.finish()?;
    if change == Change::Delete && listed.is_empty() {
        bail!(
            help = "set GrpTRESMins=node=0 to stop its jobs",
            "a {entity} stays in the accounts; a user can only leave an account="
        );
    }
    if let Some(group) = items(&listed).chain(items(&first)).find(|name| usage.groups.iter().all(|it| it.name != *name))
    {
        bail!(help = format!("add it with `sacctmgr add account {group}`"), "This account '{group}' doesn't exist");
    }
    let operation = |name: &str| {
        let old = known.iter().find(|it| it.name == name).cloned().or((change == Change::Add).then(Account::default));
        let old = old.ok_or_else(|| miette!("Nothing modified: there is no {entity} {name}"))?;
        let added = items(&listed).filter(|_| change == Change::Add);
        let mut groups = Vec::new();
        for group in items(&first).chain(old.groups.iter().map(String::as_str)).chain(added).map(str::to_owned) {
            let is_left = change == Change::Delete && items(&listed).any(|it| it == group);
            groups.extend((!is_left && !groups.contains(&group)).then_some(group));
        }
        let (name, quota) = (name.to_owned(), quota.unwrap_or(old.quota));
        Ok(if is_user { Operation::User { name, groups, quota } } else { Operation::Group { name, quota } })
    };
    items(&names).map(operation).collect()
}
