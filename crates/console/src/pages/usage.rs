//! Who has used what, against their quotas.

use maquette_api::{Account, Result};
use maquette_page::words::grouped;
use maquette_page::{Bar, Bars, Figure, Ink, shortened};
use maud::{Markup, html};

use super::parts::{button, card, field, number, table, tiles};
use super::{Sheet, Visit};
use crate::fields::link;
use crate::sight::Sight;
use crate::words::hours;

const MOST_BARS: usize = 8;
const MOST_ROWS: usize = 100;

pub fn page(Visit { sight: Sight { usage, status, .. }, fields, may_act, .. }: &Visit) -> Result<Sheet> {
    let kinds = [("user", "Users", ranked(&usage.users)), ("group", "Groups", ranked(&usage.groups))];
    let sum = |part: fn(&Account) -> f64| usage.users.iter().map(part).sum::<f64>();
    let body = html! {
        (tiles([
            ("Used", hours(sum(|user| user.used)), "node-hours, by runs that are over".to_owned()),
            ("Reserved", hours(sum(|user| user.reserved)), "node-hours, by unfinished jobs".to_owned()),
            ("Jobs ended", grouped(usage.users.iter().map(|user| user.jobs).sum()), String::new()),
            ("Users", grouped(usage.users.len() as u64), String::new()),
        ]))
        .cards {
            @for (kind, _, accounts) in kinds.iter().filter(|kind| !kind.2.is_empty()) {
                (figure(kind, accounts, &status.machine))
            }
        }
        .cards {
            @for (kind, title, accounts) in &kinds {
                @let edited = accounts.iter().find(|account| account.name == fields.text(kind)).copied();
                (card(title, html! { (listing(kind, accounts, *may_act)) @if *may_act { (form(kind, edited)) } }))
            }
        }
    };
    let lead = html! { "Users are names in the accounts. Every job runs with the rights of " (status.owner) "." };
    Ok(Sheet { title: "Usage".to_owned(), lead, body })
}

fn ranked(accounts: &[Account]) -> Vec<&Account> {
    let mut ranked = Vec::from_iter(accounts);
    ranked.sort_by(|one, other| (other.used + other.reserved).total_cmp(&(one.used + one.reserved)));
    ranked
}

fn figure(kind: &str, accounts: &[&Account], machine: &str) -> Figure<Bars> {
    let bar = |account: &&Account| Bar {
        label: account.name.clone(),
        value: format!("{} + {}", hours(account.used), hours(account.reserved)),
        parts: vec![account.used, account.reserved],
        range: None,
        tip: format!("{} has used {} and reserved {}", account.name, hours(account.used), hours(account.reserved)),
    };
    let rows = accounts.iter().map(|account| {
        [
            account.name.as_str().into(),
            account.used.into(),
            account.reserved.into(),
            account.quota.into(),
            account.jobs.into(),
        ]
    });
    let cut = format!("The first {MOST_BARS} of {}. The CSV has all.", grouped(accounts.len() as u64));
    Figure {
        title: format!("Node-hours by {kind}"),
        caption: if accounts.len() > MOST_BARS { cut } else { String::new() },
        source: format!("On {machine}."),
        drawing: Bars {
            kinds: vec![("used".to_owned(), Ink::BLUE), ("reserved".to_owned(), Ink::AMBER)],
            bars: accounts.iter().take(MOST_BARS).map(bar).collect(),
            full: 0.0,
        },
        sheet: maquette_page::Sheet::new([kind, "used", "reserved", "quota", "jobs"]).with_rows(rows),
    }
}

fn listing(kind: &str, accounts: &[&Account], may_act: bool) -> Markup {
    let rows = html! {
        @for account in accounts.iter().take(MOST_ROWS) {
            tr {
                td.words {
                    @if kind == "user" {
                        a href=(link("/queue", "user", &account.name)) { (shortened(&account.name, 40)) }
                    }
                    @else { (shortened(&account.name, 40)) }
                    small { (shortened(&account.groups.join(", "), 80)) }
                }
                td.n { (grouped(account.jobs)) }
                td.n { (hours(account.used)) }
                td.n {
                    @if let Some(quota) = account.quota {
                        progress max=(quota) value=(account.used + account.reserved) aria-label="Used or reserved" {}
                        " " (hours(quota))
                    } @else { span.aside { "none" } }
                    @if may_act { " " a.button href=(link("/usage", kind, &account.name)) { "Edit" } }
                }
            }
        }
    };
    html! {
        @if accounts.is_empty() { p.lead { "There is none yet." } }
        @else { (table(kind, &["Name", ">Jobs", ">Node-hours", ">Quota"], rows)) }
        @if accounts.len() > MOST_ROWS { small { "The first " (MOST_ROWS) "." } }
    }
}

fn form(kind: &str, edited: Option<&Account>) -> Markup {
    let Account { name, groups, quota, .. } = edited.cloned().unwrap_or_default();
    html! {
        form.fields.last id={ "set-" (kind) (name) } {
            (field(&format!("Add or change a {kind}"), "name", &name, "name"))
            @if kind == "user" { (field("Groups", "groups", groups.join(", "), "any")) }
            (number("Quota", "quota", quota.map_or(String::new(), |quota| quota.to_string())))
            (button(kind, "Save", "quota"))
            output role="alert" {}
        }
    }
}
