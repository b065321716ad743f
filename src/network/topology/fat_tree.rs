//! Three tiers. In a pod, every rack's switch has a link to every aggregation switch. The core is cut into one plane
//! for each aggregation switch of a pod, and that switch has a link to every core switch of its plane.
//!
//! A pod with its links to the core is a site, so a path crosses two sites as it does in a tree. In the packet model
//! every link costs an event anyway, so a large pod is cut for more threads: each rack is a site, with one plane's switch.

use super::{Graph, Topology, ecmp};
use crate::network::NetworkSettings;
use crate::units::{HostId, LinkId};

const MOST_HOSTS_OF_A_PACKET_SITE: u32 = 20;

pub(super) struct FatTree {
    graph: Graph,
    /// Up and down, for each host.
    host_links: Vec<[LinkId; 2]>,
    /// Up and down, by rack and plane.
    pod_links: Vec<Vec<[LinkId; 2]>>,
    /// Up and down, by pod, plane and core switch of the plane.
    core_links: Vec<Vec<Vec<[LinkId; 2]>>>,
}

impl FatTree {
    pub fn new(settings: &NetworkSettings, racks_per_pod: u32, core_switches: u32) -> Self {
        let &NetworkSettings { host_link, uplink, link_delay, .. } = settings;
        let (mut graph, planes) = (Graph::default(), racks_per_pod as usize);
        let (mut host_links, mut pod_links, mut core_links) = (Vec::new(), Vec::new(), Vec::new());
        let cores: Vec<_> = (0..core_switches).map(|core| graph.add_switch(&format!("core{core}"))).collect();
        for (pod, racks) in settings.racks.chunks(planes).enumerate() {
            let is_split = settings.packets.is_some() && racks.iter().sum::<u32>() > MOST_HOSTS_OF_A_PACKET_SITE;
            let sites: Vec<_> = (0..if is_split { racks.len() } else { 1 }).map(|_| graph.add_site()).collect();
            let aggregation: Vec<_> = (0..planes)
                .map(|plane| (graph.add_switch(&format!("agg{}", pod * planes + plane)), sites[plane % sites.len()]))
                .collect();
            for (&hosts, &site) in racks.iter().zip(sites.iter().cycle()) {
                let edge = graph.add_switch(&format!("rack{}", pod_links.len()));
                host_links.extend(graph.add_rack(hosts, edge, host_link, link_delay, site));
                let to_pod = aggregation.iter().map(|&(above, its_site)| {
                    [(edge, above, site), (above, edge, its_site)]
                        .map(|(from, to, site)| graph.add_link(from, to, uplink, link_delay, site))
                });
                pod_links.push(to_pod.collect());
            }
            let to_core = aggregation.iter().zip(cores.chunks(cores.len() / planes)).map(|(&(below, site), plane)| {
                plane.iter().map(|&core| graph.connect(below, core, uplink, link_delay, site)).collect()
            });
            core_links.push(to_core.collect());
        }
        Self { graph, host_links, pod_links, core_links }
    }
}

impl Topology for FatTree {
    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn route(&self, src: HostId, dst: HostId, flow_hash: u64, each_link: &mut dyn FnMut(LinkId)) {
        let [from, to] = [src, dst].map(|host| self.graph.hosts()[host.index()]);
        let choose_after = |link: LinkId, choices| ecmp(flow_hash, self.graph.links()[link.index()].to, choices);
        let first = self.host_links[src.index()][0];
        each_link(first);
        if from.rack != to.rack {
            let uplinks = &self.pod_links[from.rack.index()];
            let plane = choose_after(first, uplinks.len());
            each_link(uplinks[plane][0]);
            let pods = [from, to].map(|host| host.rack.index() / uplinks.len());
            if pods[0] != pods[1] {
                let [up, down] = pods.map(|pod| &self.core_links[pod][plane]);
                let core = choose_after(uplinks[plane][0], up.len());
                each_link(up[core][0]);
                each_link(down[core][1]);
            }
            each_link(self.pod_links[to.rack.index()][plane][1]);
        }
        each_link(self.host_links[dst.index()][1]);
    }
}
