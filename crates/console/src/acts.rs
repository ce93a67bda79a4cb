//! What the console's buttons do.

use std::path::Path;

use maquette_api::{Action, Control, ErrorKind, JobQuery, JobRef, Operation, PowerControl, Result, Submission};
use maquette_centre::Centre;
use maquette_page::words::count;
use serde::Serialize;

use crate::fields::Fields;
use crate::pages::chosen_jobs;
use crate::words::listed;

#[derive(Serialize)]
pub struct Done {
    said: String,
    /// The page to go to.
    route: Option<String>,
}

pub fn act(centre: &Centre, form: &Fields) -> Result<Done> {
    let said = match form.text("act") {
        "submit" => return submit(centre, form),
        "cancel" => control(centre, form, Action::Cancel, "Cancelled")?,
        "hold" => control(centre, form, Action::Hold, "Held")?,
        "release" => control(centre, form, Action::Release, "Released")?,
        "requeue" => control(centre, form, Action::Requeue, "Requeued")?,
        _ => {
            let (operation, said) = operation(centre, form)?;
            centre.operate(operation).map(|()| said)?
        }
    };
    Ok(Done { said, route: None })
}

fn submit(centre: &Centre, form: &Fields) -> Result<Done> {
    let read =
        maquette_commands::read_script(form.text("script"), Path::new(form.text("folder")), centre.status()?.now);
    let submission = read.map_err(|error| {
        let causes = Vec::from_iter(error.chain().map(ToString::to_string)).join(": ");
        ErrorKind::Invalid.because(error.help().map_or(causes.clone(), |help| format!("{causes}; {help}")))
    })?;
    let id = centre.submit(Submission { user: form.text("user").to_owned(), ..submission })?.id;
    Ok(match id {
        0 => Done { said: "The centre would take this job.".to_owned(), route: None },
        _ => Done { said: format!("Submitted job {id}."), route: Some(format!("/jobs/{id}")) },
    })
}

fn control(centre: &Centre, form: &Fields, action: Action, verb: &str) -> Result<String> {
    let select = match form.number("job")? {
        Some(id) => JobQuery { jobs: vec![JobRef { id, task: form.number("task")? }], ..JobQuery::default() },
        None => chosen_jobs(form)?,
    };
    match centre.control(Control { select, action })?.jobs[..] {
        [] => Err(ErrorKind::Conflict.because("the job is no longer in a state for that")),
        [job] => Ok(format!("{verb} job {job}.")),
        ref jobs => Ok(format!("{verb} {}.", count(jobs.len() as u64, "job"))),
    }
}

fn operation(centre: &Centre, form: &Fields) -> Result<(Operation, String)> {
    let (nodes, name, reason) = (form.nodes("nodes")?, form.text("name").to_owned(), form.text("reason").to_owned());
    let (these, called) = (listed(&nodes), name.clone());
    Ok(match form.text("act") {
        "drain" => (Operation::Drain { nodes, reason }, format!("Draining {these}.")),
        "diagnose" => (Operation::Diagnose { nodes }, format!("Running diagnostics on {these}.")),
        "repair" => (Operation::Repair { nodes }, format!("Repaired {these}.")),
        "fail" => {
            let (fault, permanent) = (form.choice("fault")?.unwrap_or_default(), form.has("permanent"));
            (Operation::Fail { nodes, fault, permanent, reason }, format!("Injected a fault into {these}."))
        }
        "maintain" => {
            let (start, length) = (Some(centre.status()?.now + form.minutes("start")?), form.minutes("length")?);
            (Operation::Maintain { name, nodes, start, length }, format!("Set the window {called}."))
        }
        "end-maintenance" => (Operation::EndMaintenance { name }, format!("Removed the window {called}.")),
        "resize" => (Operation::Resize { partition: name, nodes }, format!("Queue {called} now has {these}.")),
        "stop-queue" => (Operation::StopQueue { partition: name }, format!("Queue {called} starts no more jobs.")),
        "start-queue" => (Operation::StartQueue { partition: name }, format!("Queue {called} starts jobs again.")),
        "power" => {
            let control = Some(PowerControl { idle: form.minutes("idle")?, boot: form.minutes("boot")? });
            (Operation::Power { control }, "Idle nodes will be powered off.".to_owned())
        }
        "always-on" => (Operation::Power { control: None }, "Idle nodes stay on.".to_owned()),
        "speed" => (Operation::Speed { speed: form.required("speed")? }, "Set the clock's speed.".to_owned()),
        "user" => {
            let groups = form.text("groups").split([',', ' ']).filter(|group| !group.is_empty()).map(str::to_owned);
            let user = Operation::User { name, groups: groups.collect(), quota: form.number("quota")? };
            (user, format!("Saved the user {called}."))
        }
        "group" => (Operation::Group { name, quota: form.number("quota")? }, format!("Saved the group {called}.")),
        other => return Err(ErrorKind::Invalid.because(format!("the console has no action `{other:.40}`"))),
    })
}
