//! Jobs as boxes over nodes and time, as the Earth Simulator's operators plotted them, with the plan to the right.

use std::ops::Range;

use maquette_api::{Job, JobQuery, Nodes, Outage, Result, Seconds, Span};
use maquette_page::words::{count, grouped};
use maud::{Markup, html};

use super::Visit;
use super::parts::job_summary;
use super::stack::Stack;
use crate::palette::job_ink;
use crate::sight::Sight;
use crate::words::{JOB_STATES, length, local, moment};

/// Each with the time between its ticks.
const SPANS: [(&str, Seconds, Seconds); 5] = [
    ("10 min", 600, 120),
    ("1 h", 3600, 900),
    ("6 h", 21_600, 3600),
    ("1 d", 86_400, 21_600),
    ("7 d", 604_800, 86_400),
];
/// The share of the width that lies in the past.
const PAST: f64 = 0.4;
/// The part of the width, in per cent, in which a tick's label is whole on a phone too.
const LABELLED: Range<f64> = 7.0..93.0;
const MOST_ENDED: usize = 1500;
const MOST_BOXES: usize = 1500;
/// About a pixel of the height, as a share of it.
const FINEST: f64 = 1.0 / 256.0;

/// One run of a job, or its plan.
struct Stay<'a> {
    job: &'a Job,
    time: Range<Seconds>,
    /// None for a plan.
    nodes: Option<&'a Nodes>,
}

/// The view, in which a node has a row for each core.
struct Frame {
    time: Range<Seconds>,
    cores: u64,
    rows: u64,
}

impl Frame {
    fn across(&self, time: Seconds) -> f64 {
        (100.0 * (time - self.time.start) as f64 / (self.time.end - self.time.start) as f64).clamp(0.0, 100.0)
    }

    fn rows_of(&self, nodes: &Range<u32>) -> Range<u64> {
        u64::from(nodes.start) * self.cores..u64::from(nodes.end) * self.cores
    }

    /// Pieces that lie too close to tell apart are drawn as one.
    fn boxes(&self, time: &Range<Seconds>, pieces: impl IntoIterator<Item = Range<u64>>) -> Markup {
        let mut pieces = Vec::from_iter(pieces);
        pieces.dedup_by(|next, kept| {
            let is_close = ((next.start - kept.end) as f64) < FINEST * self.rows as f64;
            kept.end = if is_close { next.end } else { kept.end };
            is_close
        });
        let (left, down) = (self.across(time.start), |rows: u64| 100.0 * rows as f64 / self.rows as f64);
        let width = percent((self.across(time.end) - left).max(0.15));
        html! {
            @for piece in pieces {
                rect x=(percent(left)) y=(percent(down(piece.start))) width=(width)
                    height=(percent(down(piece.end - piece.start).max(100.0 * FINEST))) {}
            }
        }
    }

    fn band(&self, class: &str, tip: &str, time: Range<Seconds>, nodes: &[Range<u32>]) -> Markup {
        html! {
            @if time.start < self.time.end && time.end > self.time.start {
                g class=(class) { title { (tip) } (self.boxes(&time, nodes.iter().map(|range| self.rows_of(range)))) }
            }
        }
    }
}

fn percent(value: f64) -> String {
    format!("{value:.2}%")
}

fn stays(job: &Job, now: Seconds) -> impl Iterator<Item = Stay<'_>> {
    let earlier = job.earlier.iter().map(move |run| Stay { job, time: run.start..run.end, nodes: Some(&run.nodes) });
    let last = match (job.start, job.planned_start.map(|start| start.max(now))) {
        (Some(start), _) => Some((start..job.end.unwrap_or(now.max(start + job.time_limit)), Some(&job.nodes))),
        (None, Some(start)) if !job.state.has_ended() => Some((start..start + job.time_limit, None)),
        _ => None,
    };
    earlier.chain(last.map(|(time, nodes)| Stay { job, time, nodes }))
}

/// The nodes of each queue, less those that are out of service for as long as the view lasts.
fn usable<'a>(sight: &'a Sight, frame: &Frame) -> Vec<(&'a str, Nodes)> {
    let is_there =
        |span: &&Span| span.outage.as_ref().is_none_or(|out| out.until.is_some_and(|end| end < frame.time.end));
    let there =
        Nodes::from_iter(sight.room.spans.iter().filter(is_there).map(|span| span.first..span.first + span.count));
    let within =
        |own: &Range<u32>| Vec::from_iter(there.ranges().iter().map(|it| it.start.max(own.start)..it.end.min(own.end)));
    let queues = sight.status.partitions.iter();
    queues.map(|queue| (queue.name.as_str(), queue.nodes.ranges().iter().flat_map(within).collect())).collect()
}

/// A plan has no nodes yet, so it goes wherever its queue has room.
fn place(sight: &Sight, frame: &Frame, stack: &mut Stack, stay: &Stay, queues: &[(&str, Nodes)]) -> Vec<Range<u64>> {
    let Stay { job, time, nodes } = stay;
    let queue = queues.iter().find(|queue| queue.0 == job.partition).map(|queue| &queue.1);
    let Some(among) = nodes.or(queue) else { return Vec::new() };
    let cores = among.iter().next().and_then(|node| sight.span_of(node)).map_or(1, |span| span.cores.max(1));
    let each = (u64::from(job.cpus) * frame.cores).div_ceil(u64::from(job.node_count.max(1)) * u64::from(cores));
    let (each, mut pieces) = (each.clamp(1, frame.cores), Vec::new());
    let mut wanted = each * u64::from(job.node_count);
    let is_by_node = nodes.is_some() && each < frame.cores && f64::from(job.node_count) < 1.0 / FINEST;
    let ranges = if is_by_node { among.iter().map(|node| node..node + 1).collect() } else { among.ranges().to_vec() };
    for range in ranges {
        let taken = stack.take(frame.rows_of(&range), wanted.min(each * range.len() as u64), time);
        wanted -= taken.iter().map(|piece| piece.end - piece.start).sum::<u64>();
        pieces.extend(taken);
    }
    pieces
}

/// The shortest that holds the median job's limit twice.
fn suitable(jobs: &[Job]) -> Seconds {
    let mut limits = Vec::from_iter(jobs.iter().map(|job| job.time_limit));
    let median = if jobs.is_empty() { 0 } else { *limits.select_nth_unstable(jobs.len() / 2).1 };
    SPANS.iter().map(|span| span.1).find(|&span| span >= 2 * median).unwrap_or(SPANS[3].1)
}

fn jobs(sight: &Sight, frame: &Frame, ended: &[Job]) -> (Markup, bool) {
    let now = sight.status.now;
    let all = ended.iter().chain(&sight.jobs).flat_map(|job| stays(job, now));
    let mut stays =
        Vec::from_iter(all.filter(|stay| stay.time.start < frame.time.end && stay.time.end >= frame.time.start));
    let is_whole = stays.len() <= MOST_BOXES && ended.len() < MOST_ENDED;
    stays.sort_by_key(|stay| -(stay.time.end - stay.time.start).saturating_mul(stay.job.cpus.into()));
    stays.truncate(MOST_BOXES);
    stays.sort_by_key(|stay| (stay.time.start, stay.nodes.is_none(), stay.time.end, stay.job.id));
    let (mut stack, queues) = (Stack::new(frame.rows), usable(sight, frame));
    let drawn = html! {
        @for stay @ Stay { job, time, nodes } in &stays {
            @let pieces = place(sight, frame, &mut stack, stay, &queues);
            @let (left, right) = (frame.across(time.start), frame.across(time.end));
            @let is_roomy = |piece: &Range<u64>| (piece.end - piece.start) * 15 >= frame.rows && right - left > 7.0;
            @let tall = pieces.iter().find(|piece| is_roomy(piece)).cloned();
            a href={ "#/jobs/" (job.id) } tabindex="-1" .(job_ink(job)) .planned[nodes.is_none()] {
                title {
                    (job_summary(job)) ": " (count(job.node_count.into(), "node"))
                    " for " (length(time.end - time.start))
                    @if nodes.is_none() { ", planned" } " from " (moment(time.start, now))
                }
                (frame.boxes(time, pieces))
                @if let Some(piece) = tall {
                    text x=(percent(left)) y=(percent(100.0 * piece.start as f64 / frame.rows as f64)) dx="5" dy="13" {
                        (job.label())
                    }
                }
            }
        }
    };
    (drawn, is_whole)
}

fn outages<'a>(sight: &'a Sight) -> impl Iterator<Item = (Range<u32>, &'a Outage)> {
    let spans = sight.room.spans.iter();
    spans.filter_map(|span| Some((span.first..span.first + span.count, span.outage.as_ref()?))).take(MOST_BOXES)
}

fn absences(sight: &Sight, frame: &Frame) -> Markup {
    html! {
        @for window in &sight.status.maintenance {
            @let tip = format!("maintenance {}", window.name);
            (frame.band("maintenance", &tip, window.start..window.end, window.nodes.ranges()))
        }
        @for (nodes, outage) in outages(sight) {
            @let class = if outage.fault.is_some() { "down" } else { "drained" };
            (frame.band(class, &outage.reason, outage.since..outage.until.unwrap_or(frame.time.end), &[nodes]))
        }
    }
}

fn ticks(frame: &Frame, step: Seconds) -> Markup {
    let offset = i64::from(local(frame.time.start).offset().seconds());
    let first = ((frame.time.start + offset).div_euclid(step) + 1) * step - offset;
    let times = (first..frame.time.end).step_by(step as usize).filter(|&time| LABELLED.contains(&frame.across(time)));
    html! {
        @for time in times {
            @let x = percent(frame.across(time));
            line x1=(x) x2=(x) y1="0" y2="100%" {}
            text.tick x=(x) y="100%" dy="17" { (local(time).strftime(if step < 86_400 { "%H:%M" } else { "%a" })) }
        }
    }
}

pub fn card(Visit { sight, fields, .. }: &Visit, page: &str) -> Result<Markup> {
    let status = &sight.status;
    let wanted = fields.number("span")?.unwrap_or_else(|| suitable(&sight.jobs));
    let (_, span, step) = SPANS.into_iter().find(|span| span.1 == wanted).unwrap_or(SPANS[1]);
    let (start, cores) = (status.now - (PAST * span as f64) as Seconds, u64::from(status.cores_per_node.max(1)));
    let frame = Frame { time: start..start + span, cores, rows: cores * u64::from(status.nodes) };
    let states = JOB_STATES.iter().map(|state| state.0).filter(|state| state.has_ended()).collect();
    let ended = sight.centre.jobs(JobQuery {
        states,
        ended_since: Some(start),
        last: Some(MOST_ENDED),
        ..JobQuery::default()
    })?;
    let (drawn, is_whole) = jobs(sight, &frame, &ended.jobs);
    let now = percent(100.0 * PAST);
    Ok(html! {
        figure #schedule.card {
            header {
                h2 { "Schedule" }
                @for (words, other, _) in SPANS {
                    a.button href=(fields.link(page, "span", other)) aria-current=[(other == span).then_some("true")] {
                        (words)
                    }
                }
            }
            svg.timeline role="img" aria-label="The jobs over nodes and time, which the queue also lists" {
                (ticks(&frame, step))
                (drawn)
                (absences(sight, &frame))
                line.now x1=(now) x2=(now) y1="-4" y2="100%" {}
                text.tick x=(now) dy="-8" { "now" }
            }
            figcaption {
                "Nodes 0 to " (grouped(u64::from(status.nodes) - 1)) ", from the top down. "
                "A running job reaches to its time limit. "
                "An outline is a planned start, whose nodes are not yet chosen."
                @if !is_whole { " Only the " (grouped(MOST_BOXES as u64)) " largest of the latest runs are drawn." }
            }
        }
    })
}
