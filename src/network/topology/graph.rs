//! A general directed graph of hosts and switches, in which each host and each link belongs to one site.

use std::ops::Range;
use std::sync::Arc;

use crate::error::InputError;
use crate::units::{HostId, LinkId, RackId, Rate, SimTime, SiteId};

/// One end of a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Vertex {
    /// A host.
    Host(HostId),
    /// A switch, numbered in the order added.
    Switch(u32),
}

/// Where a host is.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Host {
    /// Its rack, as Hadoop sees it.
    pub rack: RackId,
    /// Its site.
    pub site: SiteId,
    /// Its place among the site's hosts.
    pub local: u32,
}

/// One direction of a link.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Link {
    /// The sending end.
    pub from: Vertex,
    /// The receiving end.
    pub to: Vertex,
    /// Its speed.
    pub rate: Rate,
    /// Its propagation delay.
    pub delay: SimTime,
    /// The site that serves it.
    pub site: SiteId,
    /// Its place among the site's links.
    pub local: u32,
}

#[derive(Debug, Default, Clone)]
struct Site {
    hosts: Vec<HostId>,
    links: Vec<LinkId>,
}

/// Hosts, switches and links.
///
/// Each host and link belongs to a site, which is one logical process. A run can use about as many threads as there
/// are sites, and a path costs more for each site that it crosses, so a site for each rack is the usual choice. The
/// [crate's guide](crate#plug-ins) builds a graph.
#[derive(Debug, Default, Clone)]
pub struct Graph {
    hosts: Vec<Host>,
    /// Empty unless the hosts have names of their own.
    host_names: Vec<Arc<str>>,
    switches: Vec<Arc<str>>,
    links: Vec<Link>,
    sites: Vec<Site>,
    racks: Vec<Range<u32>>,
}

impl Graph {
    /// Adds an empty site.
    pub fn add_site(&mut self) -> SiteId {
        self.sites.push(Site::default());
        SiteId(self.sites.len() as u32 - 1)
    }

    /// Starts a rack, which takes the hosts that are added from now on.
    pub fn start_rack(&mut self) {
        self.racks.push(self.hosts.len() as u32..self.hosts.len() as u32);
    }

    /// Adds a host to a site, and to the rack last started.
    ///
    /// # Panics
    ///
    /// If no rack has been started.
    pub fn add_host(&mut self, site: SiteId) -> Vertex {
        let (id, members) = (HostId(self.hosts.len() as u32), &mut self.sites[site.index()].hosts);
        self.racks.last_mut().expect("a rack is started before its hosts are added").end += 1;
        self.hosts.push(Host { rack: RackId(self.racks.len() as u32 - 1), site, local: members.len() as u32 });
        members.push(id);
        Vertex::Host(id)
    }

    /// Names the hosts, by number.
    pub(super) fn name_hosts(&mut self, names: Vec<Arc<str>>) {
        self.host_names = names;
    }

    /// Adds a switch.
    pub fn add_switch(&mut self, name: &str) -> Vertex {
        self.switches.push(name.into());
        Vertex::Switch(self.switches.len() as u32 - 1)
    }

    /// Adds one direction of a link.
    pub fn add_link(&mut self, from: Vertex, to: Vertex, rate: Rate, delay: SimTime, site: SiteId) -> LinkId {
        let (id, members) = (LinkId(self.links.len() as u32), &mut self.sites[site.index()].links);
        self.links.push(Link { from, to, rate, delay, site, local: members.len() as u32 });
        members.push(id);
        id
    }

    /// Adds both directions of a link to one site: from `lower` to `upper`, and back.
    pub fn connect(&mut self, lower: Vertex, upper: Vertex, rate: Rate, delay: SimTime, site: SiteId) -> [LinkId; 2] {
        [self.add_link(lower, upper, rate, delay, site), self.add_link(upper, lower, rate, delay, site)]
    }

    /// Adds a rack of `hosts` hosts under `switch`, and gives each host's links up and down.
    pub fn add_rack(
        &mut self,
        hosts: u32,
        switch: Vertex,
        rate: Rate,
        delay: SimTime,
        site: SiteId,
    ) -> Vec<[LinkId; 2]> {
        self.start_rack();
        let attach = |_| {
            let host = self.add_host(site);
            self.connect(host, switch, rate, delay, site)
        };
        (0..hosts).map(attach).collect()
    }

    /// Moves each link out of a host to that host's site, so that the host can queue a packet without a message.
    pub(in crate::network) fn give_hosts_their_links(&mut self) {
        self.move_links(|graph, link| match link.from {
            Vertex::Host(host) => graph.hosts[host.index()].site,
            Vertex::Switch(_) => link.site,
        });
    }

    /// Gathers the links out of each switch in one site, so that they can share a buffer and be chosen among. Of the
    /// sites that have any of them, it is the one that has gathered fewest so far.
    pub(in crate::network) fn give_switches_their_links(&mut self) {
        let mut spread = vec![Vec::new(); self.switches.len()];
        for link in &self.links {
            if let Vertex::Switch(switch) = link.from {
                spread[switch as usize].push(link.site);
            }
        }
        let mut gathered = vec![0; self.sites.len()];
        let gather = |sites: Vec<SiteId>| {
            let home = sites.iter().copied().min_by_key(|site| gathered[site.index()]).unwrap_or_default();
            gathered[home.index()] += sites.iter().filter(|&&site| site != home).count();
            home
        };
        let homes: Vec<_> = spread.into_iter().map(gather).collect();
        self.move_links(|_, link| match link.from {
            Vertex::Host(_) => link.site,
            Vertex::Switch(switch) => homes[switch as usize],
        });
    }

    /// Links keep their numbers.
    fn move_links(&mut self, site_of: impl Fn(&Self, &Link) -> SiteId) {
        self.sites.iter_mut().for_each(|site| site.links.clear());
        for link in std::mem::take(&mut self.links) {
            self.add_link(link.from, link.to, link.rate, link.delay, site_of(self, &link));
        }
    }

    /// A [`Vertex`] can be made from any number, so a link may name one that was never added.
    pub(super) fn check_ends(&self) -> Result<(), InputError> {
        let is_missing = |end: &Vertex| match *end {
            Vertex::Host(host) => host.index() >= self.hosts.len(),
            Vertex::Switch(switch) => switch as usize >= self.switches.len(),
        };
        for (number, link) in self.links.iter().enumerate() {
            if let Some(end) = [link.from, link.to].into_iter().find(is_missing) {
                let error =
                    InputError::new(format_args!("link {number} has an end, {end:?}, that is not in the graph"));
                return Err(error.remedy("use the vertices that Graph::add_host and Graph::add_switch return"));
            }
        }
        Ok(())
    }

    /// The hosts, by number.
    #[inline]
    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    /// How many switches there are.
    pub fn switch_count(&self) -> usize {
        self.switches.len()
    }

    /// The hosts and then the switches.
    pub fn vertices(&self) -> impl Iterator<Item = Vertex> + use<> {
        let hosts = (0..self.hosts.len() as u32).map(|host| Vertex::Host(HostId(host)));
        hosts.chain((0..self.switches.len() as u32).map(Vertex::Switch))
    }

    /// A vertex's place among [`vertices`](Self::vertices).
    #[inline]
    pub(in crate::network) fn place_of(&self, vertex: Vertex) -> usize {
        match vertex {
            Vertex::Host(host) => host.index(),
            Vertex::Switch(switch) => self.hosts.len() + switch as usize,
        }
    }

    /// The links, by number.
    #[inline]
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// The numbers of each rack's hosts.
    pub fn racks(&self) -> &[Range<u32>] {
        &self.racks
    }

    /// How many sites there are.
    pub fn site_count(&self) -> usize {
        self.sites.len()
    }

    /// A site's hosts, in their local order.
    pub fn hosts_of(&self, site: SiteId) -> &[HostId] {
        &self.sites[site.index()].hosts
    }

    /// A site's links, in their local order.
    pub fn links_of(&self, site: SiteId) -> &[LinkId] {
        &self.sites[site.index()].links
    }

    /// What results call a vertex.
    pub fn name(&self, vertex: Vertex) -> Arc<str> {
        match vertex {
            Vertex::Host(host) => {
                self.host_names.get(host.index()).cloned().unwrap_or_else(|| format!("host{host}").into())
            }
            Vertex::Switch(switch) => self.switches[switch as usize].clone(),
        }
    }
}
