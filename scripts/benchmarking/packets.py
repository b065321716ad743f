"""The packet model's benchmarks: synthetic flow lists on a tree of 128 hosts and a fat-tree of 1,024."""

import random
from dataclasses import dataclass
from pathlib import Path

TREE = """\
topology = "tree"
hosts_per_rack = 16
host_link = "1 Gbit/s"
uplink = "4 Gbit/s"
link_delay = "25 us"
buffer_packets = 100
ecn_threshold_packets = 20
max_window = "256 KiB"
"""


@dataclass(frozen=True)
class FlowList:
    """Each host sends flows to hosts drawn at random, which start within `spread_s`."""

    hosts: int
    flows_of_a_host: int
    spread_s: float
    network: str

    def write(self, folder: Path, flow_bytes: int) -> Path:
        """Gives the scenario's path."""
        rng, hosts = random.Random(1), self.hosts
        rows = [
            f"{src},{(src + rng.randrange(1, hosts)) % hosts},{flow_bytes},{rng.uniform(0, self.spread_s):.9f}\n"
            for src in self.flows_of_a_host * list(range(hosts))
        ]
        folder.mkdir(exist_ok=True)
        (folder / "flows.csv").write_text("src,dst,bytes,start_s\n" + "".join(rows))
        (folder / "scenario.toml").write_text(
            f'[cluster]\nnodes = {hosts}\n\n[network]\nmodel = "packet"\n{self.network}\n[workload]\nflows = "flows.csv"\n'
        )
        return folder / "scenario.toml"


AS_NS_3 = FlowList(128, 2, 0.01, TREE + 'transport = "newreno"\ntcp_rules = "ns-3"\n')
# htsim acknowledges every segment.
AS_HTSIM = FlowList(128, 1, 0.01, TREE + 'transport = "dctcp"\nack_every = 1\n')
FAT_TREE = FlowList(
    1024,
    1,
    0.0001,
    'topology = "fat-tree"\nhost_link = "100 Gbit/s"\nlink_delay = "1 us"\ntransport = "dctcp"\n',
)
