//! Users, groups and their node-hours.

use std::collections::{BTreeMap, BTreeSet};

use maquette_api::{Account, ErrorKind, Job, Result, Seconds, Usage};

use super::Books;
use crate::request::{check_name, ensure};
use crate::store::Store;

pub struct Accounts {
    /// Users, then groups.
    lists: [BTreeMap<String, Account>; 2],
    unsaved: BTreeSet<(bool, String)>,
    /// That of a user who has none.
    usual_quota: Option<f64>,
}

/// Whether each of those who pay for a job is a group, and its name.
fn payers(job: &Job) -> impl Iterator<Item = (bool, &str)> {
    [(false, job.user.as_str()), (true, job.account.as_str())].into_iter().filter(|payer| !payer.1.is_empty())
}

impl Accounts {
    pub fn read(store: &Store, usual_quota: Option<f64>) -> Result<Self> {
        let named = |account: Account| (account.name.clone(), Account { reserved: 0.0, ..account });
        let list = |groups| store.accounts(groups).map(|list| list.into_iter().map(named).collect());
        Ok(Self { lists: [list(false)?, list(true)?], unsaved: BTreeSet::new(), usual_quota })
    }

    pub fn write(&self, store: &Store) -> Result<()> {
        self.unsaved
            .iter()
            .try_for_each(|(is_group, name)| store.put_account(*is_group, &self.lists[usize::from(*is_group)][name]))
    }

    pub fn saved(&mut self) {
        self.unsaved.clear();
    }

    fn entry(&mut self, is_group: bool, name: &str) -> &mut Account {
        let new = || Account { name: name.into(), ..Account::default() };
        self.lists[usize::from(is_group)].entry(name.into()).or_insert_with(new)
    }

    fn change(&mut self, is_group: bool, name: &str) -> &mut Account {
        self.unsaved.insert((is_group, name.into()));
        self.entry(is_group, name)
    }

    pub fn define(&mut self, is_group: bool, name: &str, groups: Vec<String>, quota: Option<f64>) {
        for group in &groups {
            self.change(true, group);
        }
        let account = self.change(is_group, name);
        (account.groups, account.quota) = (groups, quota);
    }

    /// The group that pays for a user's job, which may name one.
    pub fn payer(&self, user: &str, named: &str) -> Result<String> {
        let groups = self.lists[0].get(user).map_or(&[][..], |user| &user.groups);
        ensure!(
            named.is_empty() || groups.is_empty() || groups.iter().any(|group| group == named),
            "invalid account `{named}` for {user}: choose from {}",
            groups.join(", ")
        );
        Ok(groups.first().filter(|_| named.is_empty()).map_or(named, |first| first).to_owned())
    }

    pub fn check_quotas(&self, job: &Job, node_hours: f64) -> Result<()> {
        for (is_group, name) in payers(job) {
            let account = self.lists[usize::from(is_group)].get(name);
            let quota = account.and_then(|it| it.quota).or(self.usual_quota.filter(|_| !is_group));
            let left = quota.unwrap_or(f64::INFINITY) - account.map_or(0.0, |it| it.used + it.reserved);
            if node_hours > left + 1e-6 {
                let (kind, left) = (if is_group { "group" } else { "user" }, left.max(0.0));
                return Err(ErrorKind::Refused.because(format!(
                    "the job declares {node_hours:.2} node-hours, but the quota of {kind} {name} has {left:.2} left: \
                     ask for fewer nodes or a shorter time limit"
                )));
            }
        }
        Ok(())
    }

    pub fn reserve(&mut self, job: &Job, node_hours: f64) {
        for (is_group, name) in payers(job) {
            let reserved = &mut self.entry(is_group, name).reserved;
            *reserved = Some(*reserved + node_hours).filter(|&sum| sum > 1e-7).unwrap_or(0.0);
        }
    }

    pub fn charge(&mut self, job: &Job, node_hours: f64, jobs: i64) {
        for (is_group, name) in payers(job) {
            let account = self.change(is_group, name);
            (account.used, account.jobs) = (account.used + node_hours, account.jobs.saturating_add_signed(jobs));
        }
    }
}

pub fn check_account(name: &str, groups: &[String], quota: Option<f64>) -> Result<()> {
    check_name(name, "user or group")?;
    groups.iter().try_for_each(|group| check_name(group, "group"))?;
    ensure!(quota.is_none_or(|quota| (0.0..1e15).contains(&quota)), "a quota must be a number of node-hours from 0");
    Ok(())
}

impl Books {
    /// A job that shares a node pays for its part of the cores.
    pub(super) fn node_hours(&self, job: &Job, time: Seconds) -> f64 {
        let fewest = self.site.centre.groups.iter().map(|group| group.cores).min().unwrap_or(1);
        (f64::from(job.cpus) / f64::from(fewest)).min(job.node_count.into()) * time as f64 / 3600.0
    }

    pub fn usage(&self) -> Usage {
        let Accounts { lists: [users, groups], usual_quota, .. } = &self.accounts;
        let users = users.values().map(|user| Account { quota: user.quota.or(*usual_quota), ..user.clone() });
        Usage { users: users.collect(), groups: groups.values().cloned().collect() }
    }
}
