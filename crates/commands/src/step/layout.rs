//! Which of a job's nodes a step gets, and which task runs on which.

use std::collections::HashMap;

use maquette_api::{Job, Nodes, Step};
use miette::{Result, bail};

/// What a step asks for. The job decides what is not given.
#[derive(Clone, Default)]
pub struct Shape {
    pub nodes: Option<u32>,
    pub tasks: Option<u32>,
    pub tasks_per_node: Option<u32>,
    pub cpus_per_task: Option<u32>,
    pub wanted: Nodes,
    pub excluded: Nodes,
    pub relative: Option<usize>,
    pub is_cyclic: bool,
    pub overcommits: bool,
    pub overlaps: bool,
}

pub struct Layout {
    /// Ascending.
    pub nodes: Vec<u32>,
    pub tasks: u32,
    pub cpus_per_task: u32,
    pub is_cyclic: bool,
}

impl Shape {
    /// Takes the nodes that the `running` steps leave most free.
    pub fn lay_out(&self, job: &Job, running: &[&Step]) -> Result<Layout> {
        if let Some(node) = self.wanted.iter().find(|&node| !job.nodes.contains(node)) {
            bail!(help = format!("it has {}", job.nodes), "{} is not one of the job's nodes", Nodes::name(node));
        }
        let nodes = job.nodes.iter().skip(self.relative.unwrap_or(0)).filter(|&node| !self.excluded.contains(node));
        let mut nodes = Vec::from_iter(nodes);
        let (count, tasks) = self.counts(job, nodes.len() as u32);
        if count == 0 || count as usize > nodes.len() {
            bail!("Only allocated {} nodes asked for {}", nodes.len(), count.max(1));
        }
        let cores = u64::from(job.cpus.div_ceil(job.nodes.count())) * u64::from(count);
        // The job's own cores for a task are only a default, which more tasks than it asked for may share.
        let usual = job.cpus_per_task.min((cores / u64::from(tasks)) as u32).max(1);
        let cpus_per_task = self.cpus_per_task.unwrap_or(usual);
        let needed = u64::from(tasks) * u64::from(cpus_per_task);
        if !self.overcommits && needed > cores.min(job.cpus.into()) {
            let help = format!(
                "it needs {needed} cores, and has {}: ask for more, or add --overcommit",
                cores.min(job.cpus.into())
            );
            bail!(help = help, "More processors requested than permitted");
        }
        let mut loads = HashMap::<u32, u32>::new();
        for (step, node) in running.iter().flat_map(|step| step.nodes.iter().map(move |node| (step, node))) {
            *loads.entry(node).or_default() += step.cpus.div_ceil(step.nodes.count());
        }
        let load = |node: &u32| loads.get(node).filter(|_| self.relative.is_none());
        nodes.sort_by_key(|node| (!self.wanted.contains(*node), load(node)));
        nodes.truncate(count as usize);
        nodes.sort_unstable();
        Ok(Layout { nodes, tasks, cpus_per_task, is_cyclic: self.is_cyclic })
    }

    /// Its nodes and its tasks.
    fn counts(&self, job: &Job, available: u32) -> (u32, u32) {
        let asked = job.asked.unwrap_or_default();
        let given = self.nodes.or(Some(self.wanted.count()).filter(|&count| count > 0));
        let nodes = given.unwrap_or(available);
        let each = self.tasks_per_node.unwrap_or(asked.tasks_per_node);
        let of_job = Some(asked.tasks).filter(|&tasks| tasks > 0 && self.tasks_per_node.is_none());
        let of_job =
            of_job.map(|tasks| (u64::from(tasks) * u64::from(nodes)).div_ceil(job.nodes.count().max(1).into()));
        let tasks = self.tasks.or(of_job.map(|tasks| tasks as u32)).unwrap_or(nodes.saturating_mul(each.max(1)));
        let filled = self.tasks_per_node.filter(|_| given.is_none()).map(|each| tasks.div_ceil(each));
        (filled.unwrap_or(nodes).min(tasks), tasks.max(1))
    }
}

impl Layout {
    /// The tasks on the node at a place. The first nodes have one more, if they don't come out even.
    pub fn tasks_on(&self, place: u32) -> u32 {
        let nodes = self.nodes.len() as u32;
        self.tasks / nodes + u32::from(place < self.tasks % nodes)
    }

    /// The place of a task's node, and the task's own place on that.
    pub fn seat(&self, task: u32) -> (u32, u32) {
        let nodes = self.nodes.len() as u32;
        let (fewest, on_fuller) = (self.tasks / nodes, self.tasks % nodes * self.tasks_on(0));
        match task.checked_sub(on_fuller) {
            _ if self.is_cyclic => (task % nodes, task / nodes),
            None => (task / (fewest + 1), task % (fewest + 1)),
            Some(later) => (self.tasks % nodes + later / fewest, later % fewest),
        }
    }

    pub fn node_name(&self, task: u32) -> String {
        Nodes::name(self.nodes[self.seat(task).0 as usize])
    }

    pub fn node_set(&self) -> Nodes {
        self.nodes.iter().copied().collect()
    }

    pub fn cpus(&self) -> u32 {
        self.tasks.saturating_mul(self.cpus_per_task)
    }

    /// As in `3(x2),2`.
    pub fn tasks_per_node_text(&self) -> String {
        let counts = Vec::from_iter((0..self.nodes.len() as u32).map(|place| self.tasks_on(place)));
        let run = |run: &[u32]| if run.len() == 1 { run[0].to_string() } else { format!("{}(x{})", run[0], run.len()) };
        Vec::from_iter(counts.chunk_by(|a, b| a == b).map(run)).join(",")
    }
}

#[cfg(test)]
mod tests {
    use maquette_api::Resources;
    use proptest::prelude::*;

    use super::*;

    fn job() -> Job {
        let asked = Some(Resources { nodes: 3, tasks: 6, ..Resources::default() });
        Job { nodes: "4-6".parse().unwrap(), cpus: 12, cpus_per_task: 2, asked, ..Job::default() }
    }

    #[test]
    fn a_step_is_the_whole_job_unless_it_says_less() {
        let laid = |shape: Shape| {
            shape.lay_out(&job(), &[]).map(|it| (it.node_set().to_string(), it.tasks_per_node_text())).ok()
        };
        assert_eq!(laid(Shape::default()), Some(("node[4-6]".into(), "2(x3)".into())));
        assert_eq!(laid(Shape { tasks: Some(4), ..Shape::default() }), Some(("node[4-6]".into(), "2,1(x2)".into())));
        assert_eq!(
            laid(Shape { wanted: "5".parse().unwrap(), ..Shape::default() }),
            Some(("node5".into(), "2".into()))
        );
        assert_eq!(
            laid(Shape { tasks_per_node: Some(1), ..Shape::default() }),
            Some(("node[4-6]".into(), "1(x3)".into()))
        );
        assert_eq!(laid(Shape { tasks: Some(13), ..Shape::default() }), None);
        assert_eq!(laid(Shape { nodes: Some(4), ..Shape::default() }), None);
    }

    #[test]
    fn steps_side_by_side_get_different_nodes() {
        let first = Step { nodes: "4".parse().unwrap(), cpus: 2, ..Step::default() };
        assert_eq!(Shape { tasks: Some(1), ..Shape::default() }.lay_out(&job(), &[&first]).unwrap().nodes, [5]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_seat_is_taken_once(nodes in 1..9_u32, more in 0..30_u32, is_cyclic: bool) {
            let layout = Layout { nodes: (0..nodes).collect(), tasks: nodes + more, cpus_per_task: 1, is_cyclic };
            let mut seats = Vec::from_iter((0..layout.tasks).map(|task| layout.seat(task)));
            prop_assert!(is_cyclic || seats.is_sorted());
            seats.sort_unstable();
            let all = (0..nodes).flat_map(|node| (0..layout.tasks_on(node)).map(move |place| (node, place)));
            prop_assert_eq!(seats, Vec::from_iter(all));
        }
    }
}
