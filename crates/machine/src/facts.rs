//! A machine in words.

use maquette_units::{FlopRate, Time, percent};

use crate::machine::{Draw, NodeModel};
use crate::topology::Wire;
use crate::{Machine, Messaging, machine::Network};

type Facts = Vec<(&'static str, Option<String>)>;

impl Machine {
    /// Every figure that is known, with a label. Bandwidths are those left for payload.
    pub fn facts(&self) -> Vec<(String, String)> {
        let cores = u64::from(self.nodes) * u64::from(self.node.cores);
        let size = vec![
            ("Status", self.site.retired.then(|| "retired".into())),
            ("Changes", (!self.changes.is_empty()).then(|| self.changes.join(", "))),
            ("Faults", self.faults.describe()),
            ("Nodes", Some(self.nodes.to_string())),
            ("Cores", Some(format!("{cores}, {} a node", self.node.cores))),
            ("Peak", Some(format!("{}, {} a core", self.peak(), self.node.core_speed))),
        ];
        let side = self.side.iter().flat_map(|side| network("Second network", side));
        let known = |facts: Facts| facts.into_iter().filter_map(|(label, fact)| Some((label.into(), fact?)));
        let hardware = [size, node(&self.node), network("Network", &self.network), side.collect()].concat();
        known(hardware).chain(self.mechanism_facts()).chain(known(self.costs())).collect()
    }

    /// The peak of all its cores together.
    pub fn peak(&self) -> FlopRate {
        FlopRate(self.node.core_speed.0 * f64::from(self.nodes) * f64::from(self.node.cores))
    }

    fn costs(&self) -> Facts {
        let site = &self.site;
        let or_unknown = |fact: Option<String>| Some(fact.unwrap_or_else(|| "unknown".into()));
        let power = |Draw { idle, busy }| match idle == busy {
            true => format!("{busy} a node"),
            false => format!("{busy} a node, {idle} when idle"),
        };
        let price = site.price(self.nodes).zip(site.price(1)).map(|(all, each)| format!("{all}, {each} a node"));
        let racks =
            site.racks(self.nodes).zip(site.nodes_per_rack).map(|(all, each)| format!("{all}, of {each} nodes"));
        vec![
            ("Power", or_unknown(self.node.draw.map(power))),
            ("Cooling", or_unknown(site.pue.map(|pue| format!("{} more power (PUE {pue})", percent(pue - 1.0))))),
            ("Racks", or_unknown(racks)),
            ("Price", or_unknown(price)),
            ("Rent", site.node_hour_price.as_ref().map(|price| format!("{price} a node-hour"))),
            ("Charge", site.node_hour_charge.as_ref().map(|charge| format!("{charge} a node-hour"))),
        ]
    }
}

fn node(node: &NodeModel) -> Facts {
    let processor = &node.processor;
    let shares = [(processor.matrix_efficiency, "a matrix multiply"), (processor.loop_efficiency, "other loops")];
    let reached = shares.map(|(share, work)| format!("{} of peak in {work}", percent(share))).join(", ");
    let caches = processor.caches.iter().map(|cache| {
        let sharing = if cache.shared_by > 1 { format!("for {} cores", cache.shared_by) } else { "a core".into() };
        format!("{} {} {sharing}", cache.level.to_uppercase(), cache.size)
    });
    let bandwidth = node.memory_bandwidth.map(|all| {
        let details = [
            Some(format!("{all} a node")),
            (processor.memory_paths > 1).then(|| format!("over {} paths", processor.memory_paths)),
            (processor.memory_efficiency < 1.0).then(|| format!("{} sustained", percent(processor.memory_efficiency))),
            node.core_memory_bandwidth.map(|core| format!("at most {core} a core")),
            (!processor.memory_overlap).then(|| "not overlapped with computation".into()),
        ];
        details.into_iter().flatten().collect::<Vec<_>>().join(", ")
    });
    let vector = processor.vector.map(|vector| {
        let (length, half, scalar) = (vector.length, vector.half_length, vector.scalar_speed);
        format!("{length} elements, half speed at {half}; {scalar} scalar")
    });
    let snoop = processor
        .snoop
        .map(|snoop| format!("{} for each store of another core, {} filtered", snoop.stall, percent(snoop.filtered)));
    let local = node.local.filter(|_| node.cores > 1).map(|path| {
        let (total, each) = (path.total_bandwidth, path.bandwidth);
        format!("{each} into a rank, {total} in all; {}", costs(path.latency, &node.messaging))
    });
    vec![
        ("Reaches", shares.iter().any(|(share, _)| *share < 1.0).then_some(reached)),
        ("Vectors", vector),
        ("Caches", caches.reduce(|all, next| format!("{all}, {next}"))),
        ("Snooping", snoop),
        ("Memory", node.memory.map(|size| format!("{size} a node"))),
        ("Memory bandwidth", bandwidth),
        ("Inside a node", local),
    ]
}

fn network(label: &'static str, network: &Network) -> Facts {
    let Wire { bandwidth, latency, duplex, limiter } = network.wire;
    let ways = if duplex { "each way" } else { "for both ways together" };
    let name = if network.name.ends_with("network") { String::new() } else { format!(", called {}", network.name) };
    vec![
        (label, Some(format!("{}{name}", network.topology))),
        ("Wiring", network.topology.details(network.ports)),
        ("Links", Some(format!("{bandwidth} {ways}, {latency} each"))),
        ("Ports", (network.ports > 1).then(|| format!("{} a node", network.ports))),
        ("Injection", network.injection.map(|rate| format!("{rate} a node"))),
        ("Limiter", limiter.map(|rate| rate.to_string())),
        ("Packet", Some(network.packet.to_string())),
        ("Between nodes", Some(costs(network.latency, &network.messaging))),
    ]
}

fn costs(latency: Time, messaging: &Messaging) -> String {
    let Messaging { send_overhead, receive_overhead, eager_limit, .. } = messaging;
    format!(
        "{send_overhead} to send, {receive_overhead} to receive, {latency} fixed latency; eager up to {eager_limit}"
    )
}
