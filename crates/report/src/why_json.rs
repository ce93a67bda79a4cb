//! An analysis as JSON. Whatever names a site gives its position in `sites`.

use maquette_analysis::{Analysis, Carried, CriticalPath, Gain, Network, Region, Site, Spread, Verdict};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// The long lists are written as they are read.
#[derive(Serialize)]
pub(crate) struct Why<'a> {
    verdict: Value,
    computation_seconds: Value,
    calls: Vec<Value>,
    sites: Vec<Value>,
    regions: Vec<Value>,
    critical_path: Value,
    traffic_block: u32,
    #[serde(serialize_with = "traffic")]
    traffic: &'a Analysis,
    networks: Vec<Counters<'a>>,
    traffic_by_network: Vec<Value>,
}

#[derive(Serialize)]
struct Counters<'a> {
    name: &'a str,
    busiest: Vec<Value>,
    #[serde(serialize_with = "links")]
    links: &'a Network,
}

impl<'a> From<&'a Analysis> for Why<'a> {
    fn from(analysis: &'a Analysis) -> Self {
        Self {
            verdict: verdict(&analysis.verdict, &analysis.sites),
            computation_seconds: spread(analysis.computation),
            calls: analysis.calls.iter().map(call).collect(),
            sites: analysis.sites.iter().map(site).collect(),
            regions: analysis.regions.iter().map(region).collect(),
            critical_path: path(&analysis.critical_path),
            traffic_block: analysis.traffic_block,
            traffic: analysis,
            networks: analysis.networks.iter().map(counters).collect(),
            traffic_by_network: analysis.carried.iter().map(carried).collect(),
        }
    }
}

fn verdict(verdict: &Verdict, sites: &[Site]) -> Value {
    let gain = |gain: &Gain| {
        let found = json!({"seconds": gain.time.seconds(), "saved_seconds": gain.saved.seconds(), "share": gain.share, "site": gain.site});
        (gain.what_if.name().to_owned(), found)
    };
    json!({
        "cause": verdict.cause.name(),
        "site": verdict.site,
        "where": verdict.site.map(|site| sites[site].describe()),
        "headline": verdict.headline,
        "sentences": verdict.sentences,
        "seconds": verdict.time.seconds(),
        "gains": Value::from_iter(verdict.gains.iter().map(gain)),
    })
}

fn spread(spread: Spread) -> Value {
    json!({
        "least": spread.least.seconds(),
        "mean": spread.mean.seconds(),
        "most": spread.most.seconds(),
        "least_rank": spread.least_rank.0,
        "most_rank": spread.most_rank.0,
    })
}

fn call(call: &Site) -> Value {
    json!({
        "call": call.call,
        "count": call.count,
        "bytes": call.sent.bytes.round() as u64,
        "seconds": spread(call.time),
        "waiting_seconds": call.waiting.seconds(),
    })
}

fn site(site: &Site) -> Value {
    let (mut value, place) = (call(site), &site.location);
    value["function"] = json!(place.function);
    value["file"] = json!(place.file);
    value["line"] = json!(place.line);
    value["module"] = json!(place.module);
    value["address"] = json!(place.module.as_ref().map(|_| place.offset));
    value
}

fn region(region: &Region) -> Value {
    json!({
        "name": region.name,
        "count": region.count,
        "seconds": spread(region.time),
        "computation_seconds": region.split.computation.seconds(),
        "communication_seconds": region.split.communication.seconds(),
        "waiting_seconds": region.split.waiting.seconds(),
        "sleep_seconds": region.split.sleep.seconds(),
    })
}

fn path(path: &CriticalPath) -> Value {
    json!({
        "seconds": path.length.seconds(),
        "computation_seconds": path.computation.seconds(),
        "sites": Value::from_iter(path.sites.iter().map(|(site, time)| json!({"site": site, "seconds": time.seconds()}))),
        "ranks": Value::from_iter(path.ranks.iter().map(|(rank, time)| json!({"rank": rank.0, "seconds": time.seconds()}))),
        "legs": Value::from_iter(path.legs.iter().map(|leg| json!([leg.rank.0, leg.start.seconds(), leg.end.seconds(), leg.site]))),
    })
}

fn carried(Carried { network, call, load }: &Carried) -> Value {
    json!({"network": network, "call": call, "messages": whole(load.messages), "bytes": whole(load.bytes)})
}

fn counters(network: &Network) -> Counters<'_> {
    let busiest = network.busiest.iter();
    let busiest =
        busiest.map(|(link, name, busy)| json!({"link": link.0, "name": name, "busy_seconds": busy.seconds()}));
    Counters { name: &network.name, busiest: busiest.collect(), links: network }
}

fn traffic<S: Serializer>(analysis: &&Analysis, serializer: S) -> Result<S::Ok, S::Error> {
    let pairs = analysis.traffic.iter();
    serializer
        .collect_seq(pairs.map(|pair| (pair.from.0, pair.to.0, whole(pair.load.messages), whole(pair.load.bytes))))
}

fn links<S: Serializer>(network: &&Network, serializer: S) -> Result<S::Ok, S::Error> {
    let used = network.links.iter().enumerate().filter(|(_, load)| load.messages > 0.0);
    serializer.collect_seq(used.map(|(link, load)| (link, whole(load.messages), whole(load.bytes))))
}

fn whole(amount: f64) -> u64 {
    amount.round() as u64
}
